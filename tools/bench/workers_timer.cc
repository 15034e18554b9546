// Times data-parallel training of the model of the workload cnn_train, with one thread a worker.
//
//   [mpirun -n N] workers_timer SECONDS    prints the samples a second of all the workers together
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "sluice/runtime/workers/collectives.h"
#include "sluice/runtime/workers/data_parallel.h"
#include "sluice/sluice.h"

namespace sluice {
namespace {

constexpr int kBatch = 64;

Output Loss(const Output& images, const Output& labels) {
  const Graph& g = images.graph();
  const auto weights = [&](const Shape& shape) {
    return Variable(HeNormal(1)(g, DType::kFloat32, shape));
  };
  const auto biased = [&](const Output& x) {
    return BiasAdd(x, Variable(Zeros(g, DType::kFloat32, {x.shape()[-1]})));
  };
  Output x = images;
  for (const int channels : {32, 64}) {
    x = MaxPool(Relu(
        biased(Conv2D(x, weights({3, 3, x.shape()[-1], channels}), {.padding = Padding::kSame}))));
  }
  x = Relu(biased(MatMul(Reshape(x, {-1, 3136}), weights({3136, 128}))));
  return SoftmaxCrossEntropy(labels, biased(MatMul(x, weights({128, 10}))));
}

double MedianStepSeconds(const Workers& workers, double seconds) {
  const Graph g;
  const Output images = Placeholder(g, DType::kFloat32, {-1, 28, 28, 1});
  const Output labels = Placeholder(g, DType::kInt32, {-1});
  const Output loss = Loss(images, labels);
  // One worker is the baseline, so it pays for no collective.
  const Momentum optimizer(1e-3);
  const Operation step =
      workers.count() > 1 ? DataParallel(optimizer).Minimize(loss) : optimizer.Minimize(loss);
  const Output is_late = Placeholder(g, DType::kBool, {});
  const Output stops = Broadcast(is_late);

  const Session session(g, {.threads = 1});
  session.Run(GlobalVariablesInitializer(g));
  session.Run(BroadcastVariables(g));
  const std::vector<Tensor> batch =
      session.Run({RandomNormal(g, {kBatch, 28, 28, 1}),
                   RandomUniform(g, {kBatch}, {.max = 10, .dtype = DType::kInt32})});
  const PreparedCall train =
      session.Prepare({.feeds = {images, labels}, .fetches = {loss}, .targets = {step}});

  using Clock = std::chrono::steady_clock;
  constexpr int kStepsPerRound = 10;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  std::vector<double> times;
  while (times.empty() || !session.Run(stops, {{is_late, Clock::now() > end}}).scalar<bool>()) {
    const auto start = Clock::now();
    for (int i = 0; i < kStepsPerRound; ++i) train(batch);
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count() / kStepsPerRound);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) try {
  const sluice::Workers workers;
  const double step = sluice::MedianStepSeconds(workers, argc > 1 ? std::stod(argv[1]) : 3);
  if (workers.rank() == 0) std::cout << sluice::kBatch * workers.count() / step << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

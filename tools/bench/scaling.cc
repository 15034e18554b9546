// Measures how time grows with callers and with the size of a graph, and what new shapes cost.
//
// Usage: scaling [MODEL.pb]. It saves the model whose shapes change there, for new_shapes.py.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <thread>
#include <vector>

#include "sluice/sluice.h"

namespace {

namespace sl = sluice;

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

sl::Tensor Filled(const sl::Shape& shape) {
  sl::Tensor tensor = sl::Tensor::Zeros(sl::DType::kFloat32, shape);
  int next = 0;
  for (float& value : tensor.mutable_values<float>()) {
    value = static_cast<float>((next++ % 17) - 8) / 100;
  }
  return tensor;
}

// A small classifier of images of any height.
sl::Graph Classifier() {
  const sl::Graph graph;
  sl::Output y = sl::Placeholder(graph, sl::DType::kFloat32, {1, -1, 32, 3}, "x");
  y = sl::Relu(sl::Conv2D(y, Filled({3, 3, 3, 32}), {.padding = sl::Padding::kSame}));
  y = sl::Relu(sl::Conv2D(sl::MaxPool(y), Filled({3, 3, 32, 64}), {.padding = sl::Padding::kSame}));
  sl::Softmax(sl::MatMul(sl::ReduceMean(y, {.axes = {1, 2}}), Filled({64, 10})), "y");
  return graph;
}

// Two callers with a Session each show what the machine allows.
void MeasureCallers(const sl::Graph& graph) {
  constexpr int kRuns = 5000;
  constexpr int kRounds = 7;
  const sl::Tensor image = Filled({1, 32, 32, 3});
  const sl::Session one(graph, {.threads = 1});
  const sl::Session other(graph, {.threads = 1});
  const auto caller = [&](const sl::Session& session) {
    return [&image, call = session.Prepare({.feeds = {"x"}, .fetches = {"y"}})] {
      for (int i = 0; i < kRuns; ++i) call({image});
    };
  };
  const auto first = caller(one);
  const auto second = caller(other);
  const auto beside_first = [&](const auto& run) {
    return Seconds([&] {
      const std::jthread thread(std::cref(run));
      first();
    });
  };
  std::vector<double> shared;
  std::vector<double> apart;
  for (int round = 0; round < kRounds; ++round) {
    const double alone = Seconds(first);
    shared.push_back(2 * alone / beside_first(first));
    apart.push_back(2 * alone / beside_first(second));
  }
  std::ranges::sort(shared);
  std::ranges::sort(apart);
  std::printf("two callers: %.2f times the throughput of one, and %.2f with a Session each\n",
              shared[kRounds / 2], apart[kRounds / 2]);
}

void MeasureGraphSize(int nodes) {
  const sl::Graph graph;
  const sl::Output x = sl::Placeholder(graph, sl::DType::kFloat32, {16});
  sl::Output y = x;
  const double building = Seconds([&] {
    for (int i = 0; i < nodes / 2; ++i) y = sl::Abs(y - x);
  });
  const sl::Session session(graph);
  const double preparing = Seconds([&] { session.Run(y, {{x, Filled({16})}}); });
  std::printf("%7d nodes: %.2f us a node to build, and %.2f to reach the first result\n", nodes,
              building * 1e6 / nodes, preparing * 1e6 / nodes);
}

void MeasureNewShapes(const sl::Graph& graph) {
  std::vector<sl::Tensor> images;
  for (std::int64_t i = 0; i < 200; ++i) images.push_back(Filled({1, 8 + (i * 77 % 200), 32, 3}));
  const sl::Session session(graph);
  const sl::PreparedCall call = session.Prepare({.feeds = {"x"}, .fetches = {"y"}});
  call({Filled({1, 4, 32, 3})});
  for (const char* sight : {"first", "second"}) {
    const double seconds = Seconds([&] {
      for (const sl::Tensor& image : images) call({image});
    });
    std::printf("%s sight of 200 shapes: %.0f us a run\n", sight, seconds * 1e6 / 200);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const sl::Graph classifier = Classifier();
  if (argc > 1) sl::SaveGraph(classifier, argv[1]);
  MeasureCallers(classifier);
  MeasureNewShapes(classifier);
  for (const int nodes : {10'000, 100'000, 1'000'000}) MeasureGraphSize(nodes);
}

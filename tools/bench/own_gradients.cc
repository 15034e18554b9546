// Times the training step that TensorFlow built for each workload beside the one that Sluice's own
// gradients and optimizer build for the same loss, and checks that the two train alike.
//
//   own_gradients FOLDER...    each is a training workload
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "sluice/sluice.h"

namespace sluice {
namespace {

Operation LastOf(const Graph& graph, const std::string& op_part) {
  Operation last;
  for (const Operation& operation : graph.operations()) {
    if (operation.op().find(op_part) != std::string::npos) last = operation;
  }
  return last;
}

// The same rule at the same rate as the file's, whose step has the name of its optimizer.
std::pair<std::string, Operation> OwnStep(const Graph& graph, const Output& loss) {
  const std::string op = LastOf(graph, "Apply").op();
  const std::string name = op.substr(op.find("Apply") + std::string("Apply").size());
  const Output rate = graph[name + "/learning_rate"];
  if (name == "Adam") return {name, Adam(rate).Minimize(loss)};
  if (name == "Momentum") return {name, Momentum(rate).Minimize(loss)};
  return {name, Adagrad(rate, {.initial_sum = 1e-6}).Minimize(loss)};
}

double MicrosPerRun(const PreparedCall& call, const std::vector<Tensor>& feeds, int runs) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < runs; ++i) call(feeds);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         runs;
}

bool Compare(const std::filesystem::path& folder) {
  constexpr int kRounds = 41;
  const Graph graph = LoadGraph(folder / "model.pb");
  Signature signature;
  std::vector<Tensor> feeds;
  for (const Operation& operation : graph.operations()) {
    if (operation.op() == "Mean" && operation.node().inputs[0].node->op.ends_with("Logits")) {
      signature.fetches = {operation.output()};
    }
    if (operation.op() != "Placeholder") continue;
    signature.feeds.emplace_back(operation.output());
    feeds.push_back(LoadNpy(folder / ("in" + std::to_string(feeds.size()) + ".npy")));
  }
  const auto [loaded, own] = OwnStep(graph, std::get<Output>(signature.fetches.at(0).target()));

  std::array<Session, 2> sessions = {Session(graph), Session(graph)};
  std::vector<PreparedCall> calls;
  std::vector<float> losses;
  for (const Endpoint& step : {Endpoint(loaded), Endpoint(own)}) {
    const Session& session = sessions.at(calls.size());
    session.Run(GlobalVariablesInitializer(graph));
    signature.targets = {step};
    MicrosPerRun(calls.emplace_back(session.Prepare(signature)), feeds, 5);
    losses.push_back(calls.back()(feeds)[0].scalar<float>());
  }

  const int runs = static_cast<int>(1 + 20'000 / MicrosPerRun(calls[0], feeds, 5));
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < 2 * kRounds; ++round)
    times.at(round % 2).push_back(MicrosPerRun(calls[round % 2], feeds, runs));
  for (std::vector<double>& list : times) std::ranges::sort(list);
  std::cout << folder.filename().string() << ": loaded " << times[0][kRounds / 2] << " us, own "
            << times[1][kRounds / 2] << " us; losses " << losses[0] << " and " << losses[1] << '\n';
  return std::abs(losses[0] - losses[1]) <= 1e-3 * losses[0];
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) try {
  bool agree = true;
  for (int i = 1; i < argc; ++i) agree &= sluice::Compare(argv[i]);
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// What each worker does in workers_test.sh.
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <string_view>
#include <thread>
#include <vector>

#include "sluice/runtime/workers/collectives.h"
#include "sluice/runtime/workers/data_parallel.h"
#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;

int rank = 0;   // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
int count = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

Output Slope(const Output& y, const Wrt& x) { return Gradients(y, {x})[0].value_or(Output()); }

// Has two dtypes, a sparse gradient, and enough weights for several buckets.
struct Model {
  explicit Model(std::int64_t seed, std::int64_t width = 600) {
    const auto weights = [&](const Shape& shape, DType dtype = DType::kFloat32) {
      return Variable(HeNormal(seed)(g, dtype, shape));
    };
    Output x = Gather(weights({50, 8}), words);
    for (const Shape& shape : {Shape{8, width}, {width, width}, {width, width}, {width, 4}})
      x = Tanh(MatMul(x, weights(shape)));
    loss = SoftmaxCrossEntropy(words % 4, Cast(x, DType::kFloat64) * weights({4}, DType::kFloat64));
  }

  Graph g;
  Output words = Placeholder(g, DType::kInt32, {-1});
  Output loss;
};

Tensor Words(int step, int first_worker, int workers) {
  std::vector<int> words;
  for (int i = 3 * first_worker; i < 3 * (first_worker + workers); ++i)
    words.push_back((i * i + 7 * step) % 50);
  return words;
}

Session Started(const Graph& graph) {
  Session session(graph, {.threads = 1});
  if (rank == 0) session.Run(GlobalVariablesInitializer(graph));
  session.Run(BroadcastVariables(graph));
  return session;
}

// A bool that says whether every worker has the same values of all the variables.
Output AllSame(const Graph& graph) {
  std::vector<Operand> flags;
  for (const Variable& variable : GlobalVariables(graph)) {
    flags.emplace_back(ReduceAll(Equal(AllGather(ExpandDims(variable, 0)), variable)));
  }
  return ReduceAll(Stack(flags));
}

TEST_CASE("Collectives combine the workers' tensors, and have gradients") {
  const Graph g;
  const Output x = Constant(g, {rank + 1.0, 1.0});
  const double total = count * (count + 1) / 2.0;
  const Session session(g, {.threads = 1});
  CHECK(session.Run(AllReduceSum(x)) == Tensor{total, 1.0 * count});
  CHECK(session.Run(AllReduceMean(Cast(x, DType::kFloat16))) ==
        Tensor{total / count, 1.0}.ConvertedTo(DType::kFloat16));
  CHECK(session.Run(Broadcast(x, count - 1)) == Tensor{1.0 * count, 1.0});
  const Output rows = Fill({rank, 1}, x[0]);
  std::vector<double> expected;
  for (int worker = 0; worker < count; ++worker)
    expected.insert(expected.end(), worker, worker + 1);
  CHECK(session.Run(AllGather(rows)) == Tensor(expected, {std::ssize(expected), 1}));

  CHECK(session.Run(Slope(AllReduceSum(x) * (rank + 1), x)) == Tensor{total, total});
  CHECK(session.Run(Slope(Broadcast(x) * (rank + 1), x)) ==
        (rank == 0 ? Tensor{total, total} : Tensor{0.0, 0.0}));
  CHECK(session.Run(Slope(Square(AllGather(rows)), x)) ==
        Tensor{2.0 * count * rank * (rank + 1), 0.0});
  CheckFails([&] { session.Run(Broadcast(x, count)); }, {"no worker"});
}

TEST_CASE("Workers keep the same bits, and train as one process with the whole batch") {
  const Model part(rank + 1);
  const Model whole(1);
  const Operation together = DataParallel(Momentum(0.1)).Minimize(part.loss, {.clip_norm = 1});
  const Operation alone = Momentum(0.1).Minimize(whole.loss, {.clip_norm = 1});
  const Output all_same = AllSame(part.g);
  const Session session = Started(part.g);
  const Session reference(whole.g, {.threads = 1});
  reference.Run(GlobalVariablesInitializer(whole.g));
  for (int step = 0; step < 3; ++step) {
    session.Run(together, {{part.words, Words(step, rank, 1)}});
    reference.Run(alone, {{whole.words, Words(step, 0, count)}});
    CHECK(session.Run(all_same) == Tensor(true));
    for (const Variable& variable : GlobalVariables(part.g))
      CheckClose(session.Run(variable), reference.Run(variable.name()));
  }
  CHECK(part.g.operation("workers/bucket_1").op() == "WorkersStartSum");
  CHECK(AverageGradients(ComputeGradients(part.loss))[0].gradient.rows);
}

TEST_CASE("Moving statistics stay the same on all workers") {
  const Graph g;
  const Output x = Constant(g, {{1.F * static_cast<float>(rank)}, {-3.F}});
  const Operation step = DataParallel(Adam()).Minimize(
      ReduceSum(Exp(BatchNorm(x, GetBatchNormVariables(g, "norm", 1)))));
  const Session session = Started(g);
  session.Run(step);
  CHECK(session.Run(AllSame(g)) == Tensor(true));
  CheckClose(session.Run("norm/moving_mean"), {-0.015F});
}

// Runs steps that all the workers but the second would go on with for ever.
void Train(const std::function<void(const Session&, const Model&, const Operation&)>& mishap) {
  const Model model(1, 8);
  const Operation step = DataParallel(Adam()).Minimize(model.loss);
  const Session session = Started(model.g);
  session.Run(step, {{model.words, {1}}});
  if (rank == 1) return mishap(session, model, step);
  while (true) session.Run(step, {{model.words, {1}}});
}

void Fail(std::string_view how) {
  const Graph g;
  if (how == "variables") DataParallel(Adam()).Minimize(Model(1, 8 + rank).loss);
  if (how == "nodes")
    DataParallel(Adam()).Minimize(rank == 0 ? Model(1, 8).loss : Exp(Model(1, 8).loss));
  if (how == "shapes") Session(g).Run(AllReduceSum(Ones(g, DType::kFloat32, {2 + rank}, "x")));
  if (how == "order") Session(g).Run(Broadcast(Constant(g, 1), 0, rank == 0 ? "a" : "b"));
  if (how == "bad_index")
    Train([](auto& session, auto& model, auto& step) { session.Run(step, {{model.words, {99}}}); });
  if (how == "early_end") Train([](auto&&...) {});
  if (how == "stall") Train([](auto&&...) { std::this_thread::sleep_for(std::chrono::hours(1)); });
  if (how == "unshared") {
    const Model model(1, 8);
    const Operation step = DataParallel(Adam()).Minimize(model.loss);
    const Session session(model.g);
    session.Run(GlobalVariablesInitializer(model.g));
    session.Run(step, {{model.words, {1}}});
  }
}

}  // namespace
}  // namespace sluice

// With an argument, goes wrong in that way.
int main(int argc, char** argv) try {
  const std::string_view how = argc > 1 ? argv[1] : "";
  const sluice::Workers workers({.timeout = std::chrono::seconds(how == "stall" ? 2 : 600)});
  sluice::rank = workers.rank();
  sluice::count = workers.count();
  if (!how.empty()) {
    sluice::Fail(how);
    return 0;
  }
  // Catch2 would otherwise shuffle the cases, differently in each process.
  const std::vector<const char*> flags = {argv[0], "--order", "decl"};
  return Catch::Session().run(static_cast<int>(flags.size()), flags.data());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Runs that are too large or too long end with an error, and the Session goes on.
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;
using testing::CheckFails;

struct Endless {
  Endless() { session.Run(GlobalVariablesInitializer(g)); }

  Graph g;
  Variable count{g, std::int64_t{0}};
  Output limit = Placeholder(g, DType::kInt64, {});
  Output last = While([&](const Outputs& v) { return NotEqual(v[0], limit); },
                      [&](const Outputs&) { return Outputs{count.AssignAdd(1)}; },
                      {Constant(g, std::int64_t{0})})[0];
  Session session{g};
};

TEST_CASE_METHOD(Endless, "An endless loop ends at its deadline, or when it is cancelled",
                 "[threads]") {
  const PreparedCall call = session.Prepare({.feeds = {limit}, .fetches = {last}});
  CheckFails(
      [&] { call({std::int64_t{-1}}, {.deadline = steady_clock::now() + milliseconds(20)}); },
      {"deadline"});

  const auto profiled = [&] {
    call({std::int64_t{-1}}, {.deadline = steady_clock::now() + milliseconds(20)});
  };
  CheckFails([&] { ProfileRuns(g, profiled); }, {"deadline"});

  const std::stop_source source;
  const std::jthread other([&] {
    std::this_thread::sleep_for(milliseconds(20));
    source.request_stop();
  });
  CheckFails([&] { session.Run(last, {{limit, std::int64_t{-1}}}, {.stop = source.get_token()}); },
             {"cancelled"});
  CheckFails([&] { session.Run(count, {}, {.stop = source.get_token()}); }, {"cancelled"});
  CHECK(session.Run(count) == Tensor(std::int64_t{0}));
  CHECK(call({std::int64_t{5}}, {.deadline = steady_clock::now() + std::chrono::hours(1)})[0] ==
        Tensor(std::int64_t{5}));
}

TEST_CASE("A step that ends early has changed all its variables or none") {
  const Graph g;
  const Variable a(Zeros(g, DType::kFloat32, {300'000}));
  const Variable b(Zeros(g, DType::kFloat32, {500, 500}));
  const Operation step =
      Group(g, {a.AssignAdd(OnesLike(a)), b.AssignAdd(OnesLike(MatMul(b, b)) + 0 * Exp(-b))});
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  float done = 0;
  for (int microseconds = 0; microseconds < 600; microseconds += 3) {
    try {
      session.Run(step, {},
                  {.deadline = steady_clock::now() + std::chrono::microseconds(microseconds)});
      ++done;
    } catch (const Error& error) {
      CHECK(error.code() == ErrorCode::kDeadlineExceeded);
    }
  }
  CHECK(session.Run({ReduceMin(a), ReduceMax(a), ReduceMin(b), ReduceMax(b)}) ==
        std::vector<Tensor>(4, done));
}

TEST_CASE("A Session stays within its memory") {
  const Graph g;
  const Output count = Placeholder(g, DType::kInt64, {});
  const Output ones = Fill(Stack({count}), std::int8_t{1});
  const Session session(g, {.memory_limit = 10'000'000});
  const auto run = [&](std::int64_t bytes) { return session.Run(ones, {{count, bytes}}); };
  Tensor kept = run(6'000'000);
  CheckFails([&] { run(6'000'000); }, {"out of memory", "limit of 10000000"});
  kept = {};
  CHECK(run(6'000'000).num_elements() == 6'000'000);

  const Session unlimited(g);
  for (const int bits : {42, 55, 62})
    CHECK_THROWS_AS(unlimited.Run(ones, {{count, std::int64_t{1} << bits}}), Error);
  CHECK(unlimited.Run(ones, {{count, std::int64_t{1}}}).num_elements() == 1);
}

TEST_CASE("A tensor is cut into many parts of fed sizes, and joined again") {
  constexpr int kParts = 60;
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1});
  const Output sizes = Placeholder(g, DType::kInt32, {kParts});
  const std::vector<Output> parts = SplitInto(x, sizes);
  const Output joined = Concat({parts.begin(), parts.end()}, 0);
  std::vector<int> lengths(kParts);
  for (int i = 0; i < kParts; ++i) lengths[i] = i % 3;
  lengths[40] = -1;
  const Session session(g);
  const Tensor values = session.Run(Range(Constant(g, 0.F), 62.F));
  CHECK(session.Run(parts[40], {{x, values}, {sizes, lengths}}) == Tensor{39.F, 40.F, 41.F});
  CHECK(session.Run(joined, {{x, values}, {sizes, lengths}}) == values);
  lengths[40] = 2;
  CheckFails([&] { session.Run(joined, {{x, values}, {sizes, lengths}}); }, {"cannot split"});
}

TEST_CASE("Arithmetic on many open sizes stays short") {
  constexpr int kRank = 30;
  const Graph g;
  const Output x = Placeholder(g, DType::kInt32, std::vector<std::int64_t>(kRank, Shape::kOpen));
  std::vector<int> amounts(2 * kRank, 1);
  CHECK(Pad(x, Tensor(amounts, {kRank, 2})).shape().rank() == kRank);

  const Output y = Placeholder(g, DType::kInt32, std::vector<std::int64_t>(9, Shape::kOpen));
  const Output padded =
      Pad(y, Tensor(std::vector{0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1}, {9, 2}));
  const Tensor twos(std::vector(512, 2), std::vector<std::int64_t>(9, 2));
  CHECK(Session(g).Run({ReduceSum(Reshape(padded, {-1}) + 1)}, {{y, twos}})[0] ==
        Tensor(1024 + 19683));
}

TEST_CASE("A large number in a node costs little, or is refused") {
  constexpr int kMostOutputs = 16'384;
  constexpr int kHuge = 1'000'000'000;
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {-1});
  const std::vector<Output> parts = SplitInto(x, Placeholder(g, DType::kInt64, {kMostOutputs}));
  CHECK(Concat({parts.begin(), parts.end()}, 0).shape().rank() == 1);
  CheckFails([&] { Split(x, kMostOutputs + 1); }, {"num_split", "16384"});
  CheckFails([&] { Einsum("i->" + std::string(100'000, 'i'), {x}); }, {"at most 32 axes"});

  const Output pixel = Ones(g, DType::kFloat32, {1, 1, 1, 1});
  const Output filters = Placeholder(g, DType::kFloat32, {9999, 9999, 1, 1});
  const std::vector<int> shape = {1, 9999, 9999, 1};
  CheckFails([&] { Conv2DTranspose(pixel, filters, shape, {.strides = {9999}}); }, {"4096"});

  const Output deep = Placeholder(g, DType::kFloat32, {1, 1, 1, kHuge});
  CHECK(LocalResponseNorm(deep, {.radius = kHuge}).shape() == deep.shape());
  // Each of 99 ones is divided by the root of 1 + 99.
  const Output damped =
      LocalResponseNorm(Ones(g, DType::kFloat32, {1, 1, 2, 99}), {.radius = kHuge});
  testing::CheckClose(Session(g).Run(damped), Tensor(std::vector(198, 0.1F), {1, 1, 2, 99}));
}

// A text graph whose node "y" calls f0. Each f calls twice the one that `next` gives, if any.
Graph Calls(int count, const std::function<int(int)>& next) {
  const auto call = [](const std::string& name, int function, const std::string& input) {
    return "{ name: '" + name + "' op: 'PartitionedCall' input: '" + input +
           "' attr { key: 'f' value { func { name: 'f" + std::to_string(function) +
           "' } } } attr { key: 'Tout' value { list { type: DT_FLOAT } } } }";
  };
  std::string text =
      "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } } node " +
      call("y", 0, "x") + " library {";
  for (int i = 0; i < count; ++i) {
    text += "function { signature { name: 'f" + std::to_string(i) +
            "' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }";
    text += next(i) == count
                ? "ret { key: 'y' value: 'x' } }"
                : "node_def " + call("a", next(i), "x") + " node_def " +
                      call("b", next(i), "a:output:0") + " ret { key: 'y' value: 'b:output:0' } }";
  }
  return ParseGraph(text + "}");
}

TEST_CASE("Functions that expand without end are refused") {
  const auto run = [](const Graph& graph) { return Session(graph).Run("y", {{"x", 2.F}}); };
  CHECK(run(Calls(10, [](int i) { return i + 1; })) == Tensor(2.F));
  CheckFails([&] { run(Calls(60, [](int i) { return i + 1; })); }, {"inlining", "4000000"});
  CheckFails([&] { run(Calls(1, [](int) { return 0; })); }, {"nested more than 100"});

  // Each loop's value grows, so each is expanded twice for each time that the one around it is.
  const Graph g;
  const std::function<Output(int)> nest = [&](int depth) {
    const auto grow = [&](const Outputs& v) {
      return Outputs{Concat({v[0], depth > 0 ? nest(depth - 1) : v[0]}, 0)};
    };
    return While([](const Outputs& v) { return ReduceSum(v[0]) < 2; }, grow, {Constant(g, {1.F})},
                 {.shapes = {{-1}}})[0];
  };
  CHECK(Session(g).Run(nest(3)).num_elements() == 5);
  CheckFails([&] { Session(g).Run(nest(40)); }, {"too long to expand"});
}

TEST_CASE("The tables of a Fourier transform are made by a run, within its memory") {
  constexpr int kLongPrime = (1 << 26) - 5;
  const Graph g;
  const Output x = Placeholder(g, DType::kComplex64, {kLongPrime});
  Output y = x;
  for (int i = 0; i < 100; ++i) y = Fft(y);
  CHECK(y.shape() == x.shape());

  const Output spectrum = RealFft(Zeros(g, DType::kFloat32, {kLongPrime}), {kLongPrime});
  CheckFails([&] { Session(g, {.memory_limit = 10'000'000}).Run(spectrum); }, {"out of memory"});
}

TEST_CASE("What a kernel collects from strings counts against the memory") {
  const Graph g;
  // The strings share their bytes, so they take little memory until they are cut up.
  const Output text = Placeholder(g, DType::kString, {});
  const Output texts = Fill({100'000}, text);
  const Session session(g, {.memory_limit = 10'000'000});
  const Tensor commas = std::string(1'000'000, ',');
  const Output pieces = AddOp("StringSplitV2", {texts, Constant(g, ",")}).output(1);
  const Output joined = AddOp("ReduceJoin", {texts, Constant(g, 0)}).output();
  for (const Output& result : {pieces, joined, UnicodeDecode(texts)})
    CheckFails([&] { session.Run(result, {{text, commas}}); }, {"limit of 10000000"});

  const Feature wide{
      .name = "x", .shape = {100'000}, .fallback = Tensor::Zeros(DType::kFloat32, {100'000})};
  const Output parsed = ParseExample(texts, {wide}).at("x");
  CheckFails([&] { session.Run(parsed, {{text, Tensor(std::string())}}); }, {"limit of 10000000"});
}

}  // namespace
}  // namespace sluice

// Lists, and gradients through branches, loops and calls, against finite differences.
#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <functional>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;
using Model = std::function<Output(const Output& x)>;

Output Slope(const Output& y, const Wrt& x) { return Gradients(y, {x})[0].value_or(Output()); }

// Checks the gradient of the sum of `y` for the tensor called "x".
void CheckSlope(const Output& y, const Output& slope, const Tensor& at) {
  const Session session(y.graph());
  session.Run(GlobalVariablesInitializer(y.graph()));
  const auto sum = session.Prepare({.feeds = {"x"}, .fetches = {ReduceSum(y)}});
  Tensor expected = at;
  for (std::size_t i = 0; i < at.values<double>().size(); ++i) {
    const auto moved = [&](double by) {
      Tensor point = at;
      point.mutable_values<double>()[i] += by;
      return sum({point})[0].scalar<double>();
    };
    expected.mutable_values<double>()[i] = (moved(1e-6) - moved(-1e-6)) / 2e-6;
  }
  CheckClose(session.Run(slope, {{"x", at}}), expected, 1e-6);
}

// To the second order, with fixed and open sizes, and as built and as loaded.
void CheckGradients(const Model& model) {
  const Tensor up = {{0.3, 0.7}, {0.9, -0.4}, {0.5, 1.1}};
  const Tensor down = {{-0.6, 0.2}, {-1.2, -0.8}, {0.1, 0.4}};
  for (const Shape& shape : {Shape{3, 2}, Shape{-1, -1}}) {
    const Graph built;
    Identity(model(Placeholder(built, DType::kFloat64, shape, "x")), "y");
    const Tensor before = [&] {
      const Session session(built);
      session.Run(GlobalVariablesInitializer(built));
      return session.Run("y", {{"x", up}});
    }();
    for (const Graph& g : {ParseGraph(SerializeGraph(built)), built}) {
      const Output slope = Slope(g["y"], g["x"]);
      const Output again = Slope(Sin(slope), g["x"]);
      for (const Tensor& at : {up, down}) {
        CheckSlope(g["y"], slope, at);
        CheckSlope(Sin(slope), again, at);
      }
      const Graph saved = ParseGraph(SerializeGraph(g));
      CheckSlope(saved["y"], saved[slope.name()], up);
      const Session session(g);
      session.Run(GlobalVariablesInitializer(g));
      CheckClose(session.Run("y", {{"x", up}}), before, 1e-12);
    }
  }
}

Output Repeat(const Operand& count, const Output& start,
              const std::function<Output(const Output&, const Output&)>& body,
              const WhileOptions& options = {}) {
  return While([&](const Outputs& v) { return v[0] < count; },
               [&](const Outputs& v) { return Outputs{v[0] + 1, body(v[0], v[1])}; }, {0, start},
               options)[1];
}

Output Either(const Output& condition, const std::function<Output()>& yes,
              const std::function<Output()>& no) {
  return If(condition, [&] { return Outputs{yes()}; }, [&] { return Outputs{no()}; })[0];
}

TEST_CASE("Gradients go through branches") {
  CheckGradients([](const Output& x) {
    return Either(
        ReduceSum(x) > 0, [&] { return Tanh(x * x) * x; }, [&] { return Exp(x[0]) * x[Slice{1}]; });
  });
  CheckGradients([](const Output& x) {
    const Output index = Cast(ReduceSum(x), DType::kInt32);
    const auto power = [&](double n) { return [&x, n] { return Outputs{Pow(Exp(x), n)}; }; };
    return Case(index - 2, {power(0.5), power(2), power(3)})[0];
  });
}

TEST_CASE("Gradients go through loops") {
  SECTION("a recurrent net, as long as its input") {
    CheckGradients([](const Output& x) {
      const Variable w(x.graph(), {{0.5, -0.3}, {0.8, 0.1}});
      return Repeat(ShapeOf(x)[0], x[Slice{0, 1}],
                    [&](const Output& t, const Output& h) {
                      return Reshape(Tanh(MatMul(h, w) + x[t]), ShapeOf(h));
                    },
                    {.shapes = {{}, {-1, -1}}});
    });
  }
  SECTION("a number of iterations that depends on values, and may be 0") {
    CheckGradients([](const Output& x) {
      const auto grow = [&](const Outputs& v) { return Outputs{v[1], v[0] * 0.5 + Exp(v[1])}; };
      return Square(
          While([](const Outputs& v) { return v[0] < 0.2; }, grow, {x[{0, 0}], ReduceMean(x)})[0]);
    });
  }
  SECTION("a value that grows") {
    CheckGradients([](const Output& x) {
      return Repeat(
          3, x[0],
          [](const Output&, const Output& v) { return Concat({Sin(v), v * ReduceMean(v)}, 0); },
          {.shapes = {{}, {-1}}});
    });
  }
  SECTION("loops and branches within one another") {
    CheckGradients([](const Output& x) {
      return Repeat(3, ReduceSum(x), [&](const Output& i, const Output& outer) {
        return Repeat(i, outer, [&](const Output& j, const Output& inner) {
          return Either(
              x[{j, 0}] > 0, [&] { return Sin(inner * outer); }, [&] { return inner * x[{i, 1}]; });
        });
      });
    });
  }
  SECTION("maps and scans") {
    CheckGradients([](const Output& x) {
      const Output rows = Map([&](const Output& row) { return Softmax(row) * x[0]; }, x);
      const auto step = [](const Outputs& state, const Output& row) {
        return Outputs{Tanh(state[0] + ReduceSum(row * row))};
      };
      return Scan(step, rows, {x[{0, 0}]})[0];
    });
  }
}

TEST_CASE("Gradients go through lists") {
  CheckGradients([](const Output& x) {
    const auto [rest, last] = ListPopBack(ListFromTensor(Exp(x)));
    const Output list = ListSet(ListPushBack(rest, last * ListGet(rest, 0)), 0, Square(last));
    return ReduceSum(Square(ListStack(list))) + ReduceSum(Sin(ListConcat(list)));
  });
}

TEST_CASE("A variable in a loop gets the sum over its reads, and stays sparse") {
  const Graph g;
  const Variable table(g, {2.F, 3.F, 5.F, 7.F});
  const Variable runs(g, 0);
  const Output ids = Constant(g, {0, 2, 0});
  const Output y = Repeat(3, Constant(g, 1.F), [&](const Output& i, const Output& product) {
    runs.AssignAdd(1);
    return Either(
        i < 5, [&] { return product * Gather(table, ids[i]); }, [&] { return Identity(product); });
  });
  CHECK(SparseGradients(y, {table})[0].value_or(Gradient()).rows);
  const Output slope = Slope(y, table);
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  CHECK(session.Run({y, slope}) == std::vector<Tensor>{20.F, {20.F, 0.F, 4.F, 0.F}});
  CHECK(session.Run(runs) == Tensor(3));
}

TEST_CASE("A gradient uses the values that the loop saw") {
  const Graph g;
  const Variable w(g, 2.F);
  const Output x = Constant(g, 1.F);
  const Output changing =
      Repeat(3, x, [&](const Output&, const Output& v) { return v * w.AssignAdd(1); });
  const Output steady = Repeat(2, x, [&](const Output&, const Output& v) { return v * w; });
  const Output later = [&] {
    const Scope after = g.ControlDependencies({steady});
    return steady * w.Assign(10);
  }();
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  CHECK(session.Run(Slope(changing, x)) == Tensor(60.F));
  CHECK(session.Run(Slope(later, x)) == Tensor(250.F));
}

TEST_CASE("A loop that declares a variable's handle itself is differentiated") {
  const Graph g;
  const Variable w(g, 2.F, {.name = "w"});
  const Output x = Constant(g, 1.F);
  const Output y = Repeat(3, x, [&](const Output&, const Output& v) {
    const Attrs attrs = {{"dtype", DType::kFloat32}, {"shape", Shape()}, {"shared_name", w.name()}};
    const Output handle = g.AddNode({.op = "VarHandleOp", .attrs = attrs}).output();
    return v * AddOp("ReadVariableOp", {handle}, {{"dtype", DType::kFloat32}}).output();
  });
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  CHECK(session.Run(Slope(y, x)) == Tensor(8.F));
}

TEST_CASE("A gradient follows a value that is handed along the loop's values") {
  constexpr int kValues = 30;
  const Graph g;
  const Output x = Constant(g, 1.F);
  std::vector<Operand> start = {Constant(g, 0), x};
  for (int i = 2; i <= kValues; ++i) start.emplace_back(Constant(g, 0.F));
  const auto shift = [](const Outputs& v) {
    Outputs next = {v[0] + 1, v[1] * 2};
    for (int i = 2; i <= kValues; ++i) next.push_back(v[i - 1] + 1);
    return next;
  };
  // The first value is doubled twice before it sets out.
  const Outputs last = While([](const Outputs& v) { return v[0] < kValues + 1; }, shift, start);
  CHECK(Session(g).Run(Slope(last[kValues], x)) == Tensor(4.F));
}

TEST_CASE("Lists are values") {
  const Graph g;
  const Output n = Placeholder(g, DType::kInt32, {});
  const Output blank = NewList(g, DType::kInt32, n, {2});
  const Output one = ListSet(blank, 1, {1, 2});
  const Output other = ListSet(one, 1, {3, 4});
  const Session session(g);
  CHECK(session.Run({ListStack(other), ListStack(one), ListGet(blank, 1)}, {{n, 2}}) ==
        std::vector<Tensor>{{{0, 0}, {3, 4}}, {{0, 0}, {1, 2}}, {0, 0}});
  CHECK(session.Run(ListLength(one), {{n, 2'000'000'000}}) == Tensor(2'000'000'000));
  CheckFails([&] { session.Run(ListStack(one), {{n, 1}}); }, {"index 1", "length 1"});
  CheckFails([&] { session.Run(ListStack(one), {{n, -1}}); }, {"length", "-1"});
  CheckFails([&] { session.Run(ListStack(ListSet(one, 0, {1, 2, 3})), {{n, 2}}); }, {"(2)", "(3)"});
  CheckFails([&] { session.Run(one, {{n, 2}}); }, {"stack"});

  const Output ragged =
      Repeat(n, NewList(g, DType::kInt32),
             [](const Output& i, const Output& list) { return ListPushBack(list, Range(0, i)); });
  CHECK(session.Run(ListConcat(ragged), {{n, 4}}) == Tensor{0, 0, 1, 0, 1, 2});
  CHECK(session.Run(ListConcat(ragged), {{n, 0}}).num_elements() == 0);
  CheckFails([&] { session.Run(ListStack(ragged), {{n, 4}}); }, {"item 1", "(1)", "(0)"});
  const Output words = Map([](const Output& word) { return word + "!"; }, Constant(g, {"a", "bc"}));
  CHECK(session.Run(words) == Tensor{"a!", "bc!"});
}

TEST_CASE("A long loop is differentiated in linear time and with no deep recursion") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat64, {-1});
  const auto add = [](const Outputs& sum, const Output& row) {
    return Outputs{sum[0] + Square(row)};
  };
  const Output slope = Slope(Scan(add, x, {0.0})[0][-1], x);
  const std::vector<double> ones(100'000, 1.0);
  CHECK(Session(g).Run(slope, {{x, ones}}) == Tensor(std::vector<double>(ones.size(), 2.0)));
}

}  // namespace
}  // namespace sluice

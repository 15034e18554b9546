// The rules that random graphs grow by. Each builds some nodes, and computes their values with the
// plain reference.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/random_graph.h"
#include "sluice/tests/runtime/reference.h"

namespace sluice {
namespace {

using reference::Array;
using reference::Dims;
using reference::Unfit;
using testing::Bounded;
using testing::Derive;
using testing::RandomGraph;
using testing::Term;

Dims Positions(std::int64_t begin, std::int64_t end, std::int64_t step = 1) {
  Dims positions;
  for (; (end - begin) * step > 0; begin += step) positions.push_back(begin);
  return positions;
}

Term Function(RandomGraph& g, const Term& x) {
  struct Row {
    Output (*build)(const Output&);
    double (*compute)(double);
  };
  using O = const Output&;
  const Row row = g.Choose<Row>({
      {[](O a) { return -a; }, [](double a) { return -a; }},
      {[](O a) { return Abs(a); }, [](double a) { return std::abs(a); }},
      {[](O a) { return Relu(a); }, [](double a) { return std::max(a, 0.0); }},
      {[](O a) { return Relu6(a * 3); }, [](double a) { return std::clamp(a * 3, 0.0, 6.0); }},
      {[](O a) { return Tanh(a); }, [](double a) { return std::tanh(a); }},
      {[](O a) { return Pow(a, 3); }, [](double a) { return a * a * a; }},
      {[](O a) { return Log(Exp(a) + 1); }, [](double a) { return std::log1p(std::exp(a)); }},
      {[](O a) { return Erf(a); }, [](double a) { return std::erf(a); }},
      {[](O a) { return Sigmoid(a); }, [](double a) { return 1 / (1 + std::exp(-a)); }},
      {[](O a) { return Rsqrt(a * a + 1); }, [](double a) { return 1 / std::sqrt(a * a + 1); }},
      {[](O a) { return Select(a > 0, a, a / 4); }, [](double a) { return a > 0 ? a : a / 4; }},
  });
  return Derive([&] { return row.build(x.output); },
                [&](const Array& a) { return Map(a, row.compute); }, x);
}

Term Combine(RandomGraph& g, const Term& x, const Term& y) {
  struct Row {
    Output (*build)(const Operand&, const Operand&, std::string_view);
    reference::Binary compute;
  };
  const Row row = g.Choose<Row>({{Add, std::plus()},
                                 {Add, std::plus()},
                                 {Sub, std::minus()},
                                 {Mul, std::multiplies()},
                                 {Maximum, std::ranges::max},
                                 {Minimum, std::ranges::min}});
  return Derive([&] { return row.build(x.output, y.output, ""); },
                [&](const Array& a, const Array& b) { return Zip(a, b, row.compute); }, x, y);
}

Term WithOther(RandomGraph& g, const Term& x) { return Combine(g, g.Any(), x); }

Term WithWeights(RandomGraph& g, const Term& x) {
  if (g.Below(4) == 0) return Combine(g, x, g.Weights({}));
  const int axis = g.AxisOf(x);
  Dims shape(x.rank() - axis, 1);
  shape[0] = x.Size(axis);
  return Combine(g, x, g.Weights(shape));
}

Term Reduce(RandomGraph& g, const Term& x) {
  const int axis = g.AxisOf(x);
  const bool sums = g.Below(2) == 0;
  const bool keeps = g.Below(2) == 0;
  const ReduceOptions options = {.axes = axis, .keep_dims = keeps};
  const auto compute = [&](const Array& a) {
    Array result =
        sums ? Fold(a, axis, 0, std::plus()) : Fold(a, axis, -HUGE_VAL, std::ranges::max);
    if (!keeps) result.shape.erase(result.shape.begin() + axis);
    return result;
  };
  const Term reduced =
      Derive([&] { return (sums ? ReduceSum : ReduceMax)(x.output, options); }, compute, x);
  return keeps && g.Below(2) == 0 ? Combine(g, x, Bounded(reduced)) : reduced;
}

Term Normalize(RandomGraph& g, const Term& x) {
  g.AxisOf(x);
  const auto compute = [](const Array& a) {
    const Array powers = Map(a, [](double v) { return std::exp(v); });
    return Zip(powers, Fold(powers, a.rank() - 1, 0, std::plus()), std::divides());
  };
  return Derive([&] { return Softmax(x.output); }, compute, x);
}

Term Permute(RandomGraph& g, const Term& x) {
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < x.rank(); ++i) std::swap(order[i], order[g.Below(i + 1)]);
  return Derive([&] { return Transpose(x.output, order); },
                [&](const Array& a) { return Transpose(a, order); }, x);
}

// Flattens the axes from one on, or inserts one.
Term Regroup(RandomGraph& g, const Term& x) {
  const int axis = g.AxisOf(x);
  if (x.rank() < 4 && g.Below(2) == 0) {
    const auto expand = [&](Array a) { return a.shape.insert(a.shape.begin() + axis, 1), a; };
    return Derive([&] { return ExpandDims(x.output, axis); }, expand, x);
  }
  const auto flatten = [&](Array a) {
    for (; a.rank() > axis + 1; a.shape.pop_back()) a.shape[axis] *= a.shape.back();
    return a;
  };
  const auto build = [&] {
    return Reshape(x.output, Concat({ShapeOf(x.output)[Slice{0, axis}], {-1}}, 0));
  };
  return Derive(build, flatten, x);
}

// Slices, reverses, pads or gathers along an axis.
Term Move(RandomGraph& g, const Term& x) {
  const int axis = g.AxisOf(x);
  const int kind = g.Below(4);
  const auto positions = [&](std::int64_t size) {
    return std::array{Positions(0, size, 2), Positions(size - 1, -1, -1), Positions(-1, size + 2),
                      Dims{0, size - 1, 0}}[kind];
  };
  const auto build = [&] {
    std::vector<int> steps(x.rank(), 1);
    std::vector<int> amounts(2 * x.rank());
    steps[axis] = amounts[2 * axis + 1] = 2;
    amounts[2 * axis] = 1;
    if (kind == 0)
      return StridedSlice(x.output, steps, steps, steps, {.begin_mask = 15, .end_mask = 15});
    if (kind == 1) return Reverse(x.output, {axis});
    if (kind == 2) return Pad(x.output, Tensor(amounts, {x.rank(), 2}));
    return Gather(x.output, Stack({0, ShapeOf(x.output)[axis] - 1, 0}), {.axis = axis});
  };
  return Derive(build, [&](const Array& a) { return Pick(a, axis, positions(a.shape[axis])); }, x);
}

Term Join(RandomGraph& g, const Term& x) {
  const int axis = g.AxisOf(x);
  const Term& y = g.Any();
  return Derive([&] { return Concat({x.output, y.output}, axis); },
                [&](const Array& a, const Array& b) { return Concat(a, b, axis); }, x, y);
}

// A matmul or a convolution, and work that may fuse into it.
Term Layer(RandomGraph& g, const Term& x) {
  const std::int64_t units = g.Choose<std::int64_t>({1, 3, 20, x.Size(x.rank() - 1)});
  Term y;
  if (x.rank() == 4 && x.Size(3) < 40) {
    // Windows of 3 by 3 may go to Winograd's method.
    const bool is_square = g.Below(2) == 0;
    const Term filters = g.Weights(
        {is_square ? 3 : 1 + g.Below(3), is_square ? 3 : 1 + g.Below(3), x.Size(3), units});
    y = Derive([&] { return Conv2D(x.output, filters.output, {.padding = Padding::kSame}); },
               reference::Conv2D, x, filters);
  } else {
    const Term w =
        g.Below(4) == 0 ? Permute(g, g.Recent()) : g.Weights({x.Size(x.rank() - 1), units});
    y = Derive([&] { return BatchMatMul(x.output, w.output); }, reference::MatMul, x, w);
  }
  y = Bounded(y);
  while (g.Below(3) > 0) y = Bounded(WithWeights(g, y));
  return g.Below(2) == 0 ? Combine(g, y, x) : y;
}

Term Loop(RandomGraph& g, const Term& x) {
  const int rounds = g.Below(4);
  const auto compute = [&](const Array& a) {
    return Map(a, [&](double start) {
      double value = start;
      for (int i = 0; i < rounds; ++i) value = i % 2 == 0 ? std::tanh(value + start) : -value;
      return value;
    });
  };
  const auto body = [&](const Outputs& v) {
    return Outputs{v[0] + 1, If(
                                 Equal(v[0] % 2, 0), [&] { return Outputs{Tanh(v[1] + x.output)}; },
                                 [&] { return Outputs{-v[1]}; })[0]};
  };
  const auto build = [&] {
    return While([&](const Outputs& v) { return v[0] < rounds; }, body, {0, x.output})[1];
  };
  return Derive(build, compute, x);
}

// Differences of all pairs of a vector's elements, used on both sides of a reduction.
Term Pairs(RandomGraph& g, const Term& x) {
  if (x.rank() != 1) throw Unfit();
  const auto column = [](Array a) { return a.shape.push_back(1), a; };
  const Term apart = Combine(g, x, Derive([&] { return ExpandDims(x.output, 1); }, column, x));
  return Combine(g, apart, Bounded(Reduce(g, Function(g, apart))));
}

// The gradient of a Relu and a pooling, or its sum for each channel. The images are fed, since
// rounding must not decide which element is the largest.
Term Unpool(RandomGraph& g, const Term& /*x*/) {
  const Term x = g.Fed({Shape::kOpen, 4, 6, g.Choose<std::int64_t>({1, 3, 20})});
  const bool sums = g.Below(2) == 0;
  const auto compute = [&](const Array& a) {
    Array slopes = reference::RectifiedPoolSlopes(a);
    for (int axis = 0; sums && axis < 3; ++axis) slopes = Fold(slopes, axis, 0, std::plus());
    return slopes;
  };
  const auto build = [&] {
    const Output slopes = Gradients(ReduceSum(Exp(MaxPool(Relu(x.output)))), {x.output})[0].value();
    return sums ? ReduceSum(slopes, {.axes = {0, 1, 2}, .keep_dims = true}) : slopes;
  };
  return Derive(build, compute, x);
}

// Adds each of the first two rows of a matrix into three of four sums.
Term Spread(RandomGraph& g, const Term& x) {
  if (x.rank() != 2 || x.Size(0) < 2) throw Unfit();
  Dims ids(6);
  for (std::int64_t& id : ids) id = g.Below(4);
  const auto compute = [&](const Array& a) {
    return reference::Tabulate({4, a.shape[1]}, [&](const Dims& at) {
      double sum = 0;
      for (int i = 0; i < 6; ++i) sum += ids[i] == at[0] ? a[{i / 3, at[1]}] : 0;
      return sum;
    });
  };
  const auto build = [&] {
    const Output rows = Tile(ExpandDims(x.output[Slice{0, 2}], 1), {1, 3, 1});
    return UnsortedSegmentSum(rows, Tensor(ids, {2, 3}), 4);
  };
  return Derive(build, compute, x);
}

// A recurrent layer along the first axis of a sequence of matrices. Its last state.
Term Recur(RandomGraph& g, const Term& any) {
  // Few terms have the sizes at which the product with the sequence is hoisted.
  const Term x = any.rank() == 3 ? any : Function(g, g.Fed({Shape::kOpen, 1 + g.Below(3), 35}));
  constexpr std::int64_t kUnits = 70;
  const std::int64_t rows = x.Size(1);
  const Term w = g.Weights({x.Size(2) + kUnits, kUnits});
  const bool state_first = g.Below(2) == 0;
  const auto compute = [&](const Array& a, const Array& weights) {
    Array state = reference::Tabulate({rows, kUnits}, [](const Dims&) { return 0.0; });
    for (std::int64_t t = 0; t < a.shape[0]; ++t) {
      Array entry = Pick(a, 0, {t});
      entry.shape.erase(entry.shape.begin());
      const Array both = state_first ? Concat(state, entry, 1) : Concat(entry, state, 1);
      state = Map(reference::MatMul(both, weights), [](double v) { return std::tanh(v / 8); });
    }
    return state;
  };
  const auto body = [&](const Outputs& v) {
    const Output entry = Gather(x.output, v[0]);
    const Output both = state_first ? Concat({v[1], entry}, 1) : Concat({entry, v[1]}, 1);
    return Outputs{v[0] + 1, Tanh(MatMul(both, w.output) / 8)};
  };
  const auto build = [&] {
    const auto goes_on = [&](const Outputs& v) { return v[0] < ShapeOf(x.output)[0]; };
    return While(goes_on, body, {0, Zeros(g.graph(), g.dtype(), {rows, kUnits})})[1];
  };
  return Derive(build, compute, x, w);
}

constexpr std::array kRules = {&Function,    &Function, &WithOther, &WithOther, &WithOther,
                               &WithWeights, &Reduce,   &Normalize, &Permute,   &Regroup,
                               &Move,        &Join,     &Layer,     &Layer,     &Loop,
                               &Pairs,       &Recur,    &Unpool,    &Spread};

TEST_CASE("Plans of random graphs agree with the plain reference") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    RandomGraph(seed, kRules).Check();
  }
}

}  // namespace
}  // namespace sluice

// Builds random graphs, and compares what their plans give with the plain reference. Each graph has
// an open size, and runs at several values of it.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/reference.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using reference::Array;
using reference::Dims;
using reference::Unfit;

// Two that share a plan, and one that has its own.
constexpr std::array<std::int64_t, 3> kOpenSizes = {4, 11, 1};

// A tensor of the graph, and its value at each open size.
struct Term {
  Output output;
  std::array<Array, kOpenSizes.size()> values;

  int rank() const { return values[0].rank(); }
  // Throws Unfit if the size is open.
  std::int64_t Size(int axis) const {
    if (axis < 0 || values[0].shape[axis] != values[1].shape[axis]) throw Unfit();
    return values[0].shape[axis];
  }
};

// The term whose values `compute` gives from those of `terms`. It builds the node last, once the
// reference has found that the shapes fit.
template <typename Compute, typename... Terms>
Term Derive(const std::function<Output()>& build, const Compute& compute, const Terms&... terms) {
  Term result;
  for (std::size_t i = 0; i < kOpenSizes.size(); ++i)
    result.values[i] = compute(terms.values[i]...);
  result.output = build();
  return result;
}

Dims Positions(std::int64_t begin, std::int64_t end, std::int64_t step = 1) {
  Dims positions;
  for (; (end - begin) * step > 0; begin += step) positions.push_back(begin);
  return positions;
}

class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed)
      : random_(seed), dtype_(seed % 4 == 0 ? DType::kFloat64 : DType::kFloat32) {
    Dims shape(1 + Below(4));
    for (std::int64_t& size : shape) size = Choose<std::int64_t>({1, 2, 3, 3, 5, 16, 35});
    if (shape.size() == 4) shape[1] = shape[2] = Choose<std::int64_t>({3, 4});
    shape[Below(3) == 0 ? Below(shape.size()) : 0] = Shape::kOpen;
    while (terms_.size() < 2) {
      try {
        terms_.push_back(Fed(shape));
      } catch (const Unfit&) {
        shape.pop_back();
      }
    }
    for (const std::size_t count = 4 + Below(25); terms_.size() < count;) {
      try {
        terms_.push_back(Bounded(std::invoke(kRules[Below(kRules.size())], this, Recent())));
      } catch (const Unfit&) {  // NOLINT(bugprone-empty-catch): another rule gets a turn.
      }
    }
  }

  void Check() {
    const std::vector<Term> fetched = {terms_.back(), Recent(), terms_[Below(terms_.size())]};
    const Session session(graph_, {.threads = 1 + Below(3)});
    session.Run(GlobalVariablesInitializer(graph_));
    for (std::size_t i = 0; i < kOpenSizes.size(); ++i) {
      std::vector<Feed> feeds;
      for (const Term& fed : fed_) feeds.push_back({fed.output, ToTensor(fed.values[i])});
      const auto results =
          session.Run({fetched[0].output, fetched[1].output, fetched[2].output}, feeds);
      for (std::size_t j = 0; j < fetched.size(); ++j) {
        CAPTURE(kOpenSizes[i], fetched[j].output);
        CHECK(fetched[j].output.shape().IsCompatibleWith(results[j].shape()));
        testing::CheckClose(results[j], ToTensor(fetched[j].values[i]),
                            dtype_ == DType::kFloat32 ? 2e-4 : 1e-11);
      }
    }
  }

 private:
  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  template <typename T>
  T Choose(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }
  // Mostly the last term, so that chains form.
  const Term& Recent() { return Below(3) > 0 ? terms_.back() : terms_[Below(terms_.size())]; }
  int AxisOf(const Term& x) {
    if (x.rank() == 0) throw Unfit();
    return Below(2) == 0 ? x.rank() - 1 : Below(x.rank());
  }

  Tensor ToTensor(const Array& x) const { return Tensor(x.values, x.shape).ConvertedTo(dtype_); }
  // Float32 holds these exactly.
  Array Noise(const Dims& shape) {
    return reference::Tabulate(shape, [&](const Dims&) { return (Below(2049) - 1024) / 1024.0; });
  }

  Term Fed(const Dims& shape) {
    Term term;
    for (std::size_t i = 0; i < kOpenSizes.size(); ++i) {
      Dims bound = shape;
      std::ranges::replace(bound, Shape::kOpen, kOpenSizes[i]);
      term.values[i] = Noise(bound);
    }
    term.output = Placeholder(graph_, dtype_, shape);
    return fed_.emplace_back(term);
  }

  // A constant, a variable or a feed.
  Term Weights(const Dims& shape) {
    if (Below(6) == 0) return Fed(shape);
    const Array values = Noise(shape);
    const Output constant = Constant(graph_, ToTensor(values));
    return {Below(5) == 0 ? Variable(constant).Read() : constant, {values, values, values}};
  }

  // Keeps rounding errors from growing past the tolerance.
  static Term Bounded(const Term& x) {
    double largest = 1;
    for (const Array& array : x.values) {
      for (const double value : array.values) largest = std::max(largest, std::abs(value));
    }
    if (largest < 4) return x;
    const double scale = std::exp2(-std::ceil(std::log2(largest)));
    const auto scaled = [&](const Array& a) { return Map(a, [&](double v) { return v * scale; }); };
    return Derive([&] { return x.output * scale; }, scaled, x);
  }

  Term Function(const Term& x) {
    struct Row {
      Output (*build)(const Output&);
      double (*compute)(double);
    };
    using O = const Output&;
    const Row row = Choose<Row>({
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

  Term Combine(const Term& x, const Term& y) {
    struct Row {
      Output (*build)(const Operand&, const Operand&, std::string_view);
      reference::Binary compute;
    };
    const Row row = Choose<Row>({{Add, std::plus()},
                                 {Add, std::plus()},
                                 {Sub, std::minus()},
                                 {Mul, std::multiplies()},
                                 {Maximum, std::ranges::max},
                                 {Minimum, std::ranges::min}});
    return Derive([&] { return row.build(x.output, y.output, ""); },
                  [&](const Array& a, const Array& b) { return Zip(a, b, row.compute); }, x, y);
  }

  Term WithOther(const Term& x) { return Combine(terms_[Below(terms_.size())], x); }

  Term WithWeights(const Term& x) {
    if (Below(4) == 0) return Combine(x, Weights({}));
    const int axis = AxisOf(x);
    Dims shape(x.rank() - axis, 1);
    shape[0] = x.Size(axis);
    return Combine(x, Weights(shape));
  }

  Term Reduce(const Term& x) {
    const int axis = AxisOf(x);
    const bool sums = Below(2) == 0;
    const bool keeps = Below(2) == 0;
    const ReduceOptions options = {.axes = axis, .keep_dims = keeps};
    const auto compute = [&](const Array& a) {
      Array result =
          sums ? Fold(a, axis, 0, std::plus()) : Fold(a, axis, -HUGE_VAL, std::ranges::max);
      if (!keeps) result.shape.erase(result.shape.begin() + axis);
      return result;
    };
    const Term reduced =
        Derive([&] { return (sums ? ReduceSum : ReduceMax)(x.output, options); }, compute, x);
    return keeps && Below(2) == 0 ? Combine(x, Bounded(reduced)) : reduced;
  }

  Term Normalize(const Term& x) {
    AxisOf(x);
    const auto compute = [](const Array& a) {
      const Array powers = Map(a, [](double v) { return std::exp(v); });
      return Zip(powers, Fold(powers, a.rank() - 1, 0, std::plus()), std::divides());
    };
    return Derive([&] { return Softmax(x.output); }, compute, x);
  }

  Term Permute(const Term& x) {
    std::vector<int> order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < x.rank(); ++i) std::swap(order[i], order[Below(i + 1)]);
    return Derive([&] { return Transpose(x.output, order); },
                  [&](const Array& a) { return Transpose(a, order); }, x);
  }

  // Flattens the axes from one on, or inserts one.
  Term Regroup(const Term& x) {
    const int axis = AxisOf(x);
    if (x.rank() < 4 && Below(2) == 0) {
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
  Term Move(const Term& x) {
    const int axis = AxisOf(x);
    const int kind = Below(4);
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
    return Derive(
        build, [&](const Array& a) { return Pick(a, axis, positions(a.shape[axis])); }, x);
  }

  Term Join(const Term& x) {
    const int axis = AxisOf(x);
    const Term& y = terms_[Below(terms_.size())];
    return Derive([&] { return Concat({x.output, y.output}, axis); },
                  [&](const Array& a, const Array& b) { return Concat(a, b, axis); }, x, y);
  }

  // A matmul or a convolution, and work that may fuse into it.
  Term Layer(const Term& x) {
    const std::int64_t units = Choose<std::int64_t>({1, 3, 20, x.Size(x.rank() - 1)});
    Term y;
    if (x.rank() == 4 && x.Size(3) < 40) {
      // Windows of 3 by 3 may go to Winograd's method.
      const bool is_square = Below(2) == 0;
      const Term filters =
          Weights({is_square ? 3 : 1 + Below(3), is_square ? 3 : 1 + Below(3), x.Size(3), units});
      y = Derive([&] { return Conv2D(x.output, filters.output, {.padding = Padding::kSame}); },
                 reference::Conv2D, x, filters);
    } else {
      const Term w = Below(4) == 0 ? Permute(Recent()) : Weights({x.Size(x.rank() - 1), units});
      y = Derive([&] { return BatchMatMul(x.output, w.output); }, reference::MatMul, x, w);
    }
    y = Bounded(y);
    while (Below(3) > 0) y = Bounded(WithWeights(y));
    return Below(2) == 0 ? Combine(y, x) : y;
  }

  Term Loop(const Term& x) {
    const int rounds = Below(4);
    const auto compute = [&](const Array& a) {
      return Map(a, [&](double start) {
        double value = start;
        for (int i = 0; i < rounds; ++i) value = i % 2 == 0 ? std::tanh(value + start) : -value;
        return value;
      });
    };
    const auto body = [&](const Outputs& v) {
      return Outputs{v[0] + 1,
                     If(
                         Equal(v[0] % 2, 0), [&] { return Outputs{Tanh(v[1] + x.output)}; },
                         [&] { return Outputs{-v[1]}; })[0]};
    };
    const auto build = [&] {
      return While([&](const Outputs& v) { return v[0] < rounds; }, body, {0, x.output})[1];
    };
    return Derive(build, compute, x);
  }

  // Differences of all pairs of a vector's elements, used on both sides of a reduction.
  Term Pairs(const Term& x) {
    if (x.rank() != 1) throw Unfit();
    const auto column = [](Array a) { return a.shape.push_back(1), a; };
    const Term apart = Combine(x, Derive([&] { return ExpandDims(x.output, 1); }, column, x));
    return Combine(apart, Bounded(Reduce(Function(apart))));
  }

  // A recurrent layer along the first axis of a sequence of matrices. Its last state.
  Term Recur(const Term& x) {
    if (x.rank() != 3) throw Unfit();
    constexpr std::int64_t kUnits = 70;
    const std::int64_t rows = x.Size(1);
    const Term w = Weights({x.Size(2) + kUnits, kUnits});
    const bool state_first = Below(2) == 0;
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
      return While(goes_on, body, {0, Zeros(graph_, dtype_, {rows, kUnits})})[1];
    };
    return Derive(build, compute, x, w);
  }

  using R = RandomGraph;
  static constexpr std::array kRules = {
      &R::Function, &R::Function,  &R::WithOther, &R::WithOther, &R::WithOther, &R::WithWeights,
      &R::Reduce,   &R::Normalize, &R::Permute,   &R::Regroup,   &R::Move,      &R::Join,
      &R::Layer,    &R::Layer,     &R::Loop,      &R::Pairs,     &R::Recur};

  std::mt19937 random_;
  DType dtype_;
  Graph graph_;
  std::vector<Term> terms_;
  std::vector<Term> fed_;
};

TEST_CASE("Plans of random graphs agree with the plain reference") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    RandomGraph(seed).Check();
  }
}

}  // namespace
}  // namespace sluice

// Grows a random graph by given rules, and compares what its plans give with the plain reference.
// The graph has an open size, and runs at several values of it.
#ifndef SLUICE_TESTS_RUNTIME_RANDOM_GRAPH_H_
#define SLUICE_TESTS_RUNTIME_RANDOM_GRAPH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/reference.h"

namespace sluice::testing {

// Two that share a plan, and one that has its own.
inline constexpr std::array<std::int64_t, 3> kOpenSizes = {4, 11, 1};

// A tensor of the graph, and its value at each open size.
struct Term {
  Output output;
  std::array<reference::Array, kOpenSizes.size()> values;

  int rank() const { return values[0].rank(); }
  // Throws Unfit if the size is open.
  std::int64_t Size(int axis) const {
    if (axis < 0 || values[0].shape[axis] != values[1].shape[axis]) throw reference::Unfit();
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

// `x`, scaled down if it is large. This keeps rounding errors from growing past the tolerance.
Term Bounded(const Term& x);

class RandomGraph {
 public:
  // Makes a new term, usually from `x`, or throws Unfit.
  using Rule = Term (*)(RandomGraph& g, const Term& x);

  // A rule that is listed twice is tried twice as often.
  RandomGraph(unsigned seed, std::span<const Rule> rules);

  // Compares the last term and two random ones with their values, at each open size.
  void Check();

  Graph& graph() { return graph_; }
  DType dtype() const { return dtype_; }

  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  template <typename T>
  T Choose(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }
  const Term& Any() { return terms_[Below(terms_.size())]; }
  // Mostly the last term, so that chains form.
  const Term& Recent() { return Below(3) > 0 ? terms_.back() : Any(); }
  // Throws Unfit for a scalar.
  int AxisOf(const Term& x);

  Term Fed(const reference::Dims& shape);
  // A constant, a variable or a feed.
  Term Weights(const reference::Dims& shape);

 private:
  Tensor ToTensor(const reference::Array& x) const;
  reference::Array Noise(const reference::Dims& shape);

  std::mt19937 random_;
  DType dtype_;
  Graph graph_;
  std::vector<Term> terms_;
  std::vector<Term> fed_;
};

}  // namespace sluice::testing

#endif  // SLUICE_TESTS_RUNTIME_RANDOM_GRAPH_H_

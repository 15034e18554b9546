#include "sluice/tests/runtime/random_graph.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "sluice/tests/support/expectations.h"

namespace sluice::testing {

using reference::Array;
using reference::Dims;
using reference::Unfit;

Term Bounded(const Term& x) {
  double largest = 1;
  for (const Array& array : x.values) {
    for (const double value : array.values) largest = std::max(largest, std::abs(value));
  }
  if (largest < 4) return x;
  const double scale = std::exp2(-std::ceil(std::log2(largest)));
  const auto scaled = [&](const Array& a) {
    return reference::Map(a, [&](double v) { return v * scale; });
  };
  return Derive([&] { return x.output * scale; }, scaled, x);
}

RandomGraph::RandomGraph(unsigned seed, std::span<const Rule> rules)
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
      terms_.push_back(Bounded(std::invoke(rules[Below(rules.size())], *this, Recent())));
    } catch (const Unfit&) {  // NOLINT(bugprone-empty-catch): another rule gets a turn.
    }
  }
}

void RandomGraph::Check() {
  const std::vector<Term> fetched = {terms_.back(), Recent(), Any()};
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
      CheckClose(results[j], ToTensor(fetched[j].values[i]),
                 dtype_ == DType::kFloat32 ? 2e-4 : 1e-11);
    }
  }
}

int RandomGraph::AxisOf(const Term& x) {
  if (x.rank() == 0) throw Unfit();
  return Below(2) == 0 ? x.rank() - 1 : Below(x.rank());
}

Tensor RandomGraph::ToTensor(const Array& x) const {
  return Tensor(x.values, x.shape).ConvertedTo(dtype_);
}

// Float32 holds these exactly.
Array RandomGraph::Noise(const Dims& shape) {
  return reference::Tabulate(shape, [&](const Dims&) { return (Below(2049) - 1024) / 1024.0; });
}

Term RandomGraph::Fed(const Dims& shape) {
  Term term;
  for (std::size_t i = 0; i < kOpenSizes.size(); ++i) {
    Dims bound = shape;
    std::ranges::replace(bound, Shape::kOpen, kOpenSizes[i]);
    term.values[i] = Noise(bound);
  }
  term.output = Placeholder(graph_, dtype_, shape);
  return fed_.emplace_back(term);
}

Term RandomGraph::Weights(const Dims& shape) {
  if (Below(6) == 0) return Fed(shape);
  const Array values = Noise(shape);
  const Output constant = Constant(graph_, ToTensor(values));
  return {Below(5) == 0 ? Variable(constant).Read() : constant, {values, values, values}};
}

}  // namespace sluice::testing

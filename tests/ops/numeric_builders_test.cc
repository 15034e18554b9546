// What the functions in these headers promise, on values that can be checked by eye. The ops behind
// them are compared with TensorFlow's in tests/tensorflow.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;

class Fixture {
 protected:
  Output Given(const Tensor& value) const { return Constant(graph, value); }
  Tensor Run(const Endpoint& fetch) const { return session.Run(fetch); }

  Graph graph;
  Session session{graph};
};

TEST_CASE_METHOD(Fixture, "Sorting keeps ties in order, in both directions") {
  constexpr int kLowest = std::numeric_limits<int>::min();
  const Output x = Given({3, kLowest, 5, 3});
  CHECK(Run(Sort(x)) == Tensor{kLowest, 3, 3, 5});
  CHECK(Run(ArgSort(x)) == Tensor{1, 0, 3, 2});
  CHECK(Run(ArgSort(x, {.descending = true})) == Tensor{2, 0, 3, 1});
  CHECK(Run(TopK(x, 2).values) == Tensor{5, 3});
  CHECK(Run(InTopK(Given({{1.F, 3.F, 2.F}, {1.F, 3.F, 2.F}}), {0, 2}, 2)) == Tensor{false, true});
  CHECK(Run(LowerBound(Given({{1, 3, 3}}), {{3, 4}})) == Tensor{{1, 3}});
  CHECK(Run(UpperBound(Given({{1, 3, 3}}), {{3, 0}})) == Tensor{{3, 0}});
  CHECK(Run(Bucketize(x, {0, 3})) == Tensor{2, 0, 2, 2});
}

TEST_CASE_METHOD(Fixture, "Sets, segments and counts") {
  const Output x = Given({4, 1, 4, 0});
  const UniqueResult unique = Unique(x);
  CHECK(Run(unique.values) == Tensor{4, 1, 0});
  CHECK(Run(unique.indices) == Tensor{0, 1, 0, 2});
  CHECK(Run(unique.counts) == Tensor{2, 1, 1});
  CHECK(Run(ListDiff(x, {4}).indices) == Tensor{1, 3});
  CHECK(Run(Bincount(x, 5)) == Tensor{1, 1, 0, 0, 2});
  CHECK(Run(SegmentMax(x, {0, 0, 2, 2})) == Tensor{4, 0, 4});
  CHECK(Run(UnsortedSegmentSum(x, {1, -1, 1, 0}, 3)) == Tensor{0, 8, 0});
  CHECK(Run(Cumsum(x, {.exclusive = true, .reverse = true})) == Tensor{5, 4, 0, 0});
}

TEST_CASE_METHOD(Fixture, "Diagonals, mirrors and sequences") {
  const Output x = Given({{1, 2, 3}, {4, 5, 6}});
  CHECK(Run(MatrixDiagPart(x, {.diagonal = 1})) == Tensor{2, 6});
  CHECK(Run(MatrixSetDiag(x, {9}, {.diagonal = -1})) == Tensor{{1, 2, 3}, {9, 5, 6}});
  CHECK(Run(MatrixDiag(Given({7}), {.diagonal = 1})) == Tensor{{0, 7}, {0, 0}});
  CHECK(Run(MatrixBandPart(x, -1, 0)) == Tensor{{1, 0, 0}, {4, 5, 0}});
  CHECK(Run(Einsum("ij,kj->ik", {x, x})) == Tensor{{14, 32}, {32, 77}});
  CHECK(Run(MirrorPad(x[0], {{0, 2}})) == Tensor{1, 2, 3, 2, 1});
  CHECK(Run(MirrorPad(x[0], {{0, 2}}, {.repeat_edge = true})) == Tensor{1, 2, 3, 3, 2});
  CHECK(Run(ReverseSequence(x, {2, 3})) == Tensor{{2, 1, 3}, {6, 5, 4}});
  CHECK(Run(Roll(x[0], 1, 0)) == Tensor{3, 1, 2});
  CHECK(Run(Bitcast(Given(1.F), DType::kInt32)) == Tensor(0x3f800000));
}

TEST_CASE_METHOD(Fixture, "Images, boxes and spectra") {
  const Output image = Reshape(Given({0.F, 4.F}), {1, 1, 2, 1});
  const auto resized = [&](const ResizeOptions& options) {
    return Run(Reshape(Resize(image, {1, 4}, options), {-1}));
  };
  CheckClose(resized({}), {0.F, 1.F, 3.F, 4.F});
  CheckClose(resized({.alignment = Alignment::kOrigin}), {0.F, 2.F, 4.F, 4.F});
  CheckClose(resized({.alignment = Alignment::kCorners}), {0.F, 4.F / 3, 8.F / 3, 4.F});
  CheckClose(resized({.interpolation = Interpolation::kNearest}), {0.F, 0.F, 4.F, 4.F});
  const Output crop = CropAndResize(image, {{0.F, 0.5F, 0.F, 1.5F}}, {0}, {1, 3}, {.outside = -1});
  CheckClose(Run(Reshape(crop, {-1})), {2.F, 4.F, -1.F});
  const Output boxes = Given({{0.F, 0.F, 1.F, 1.F}, {0.F, 0.F, 1.F, 1.1F}, {2.F, 2.F, 3.F, 3.F}});
  CHECK(Run(NonMaxSuppression(boxes, {0.5F, 0.9F, 0.1F}, 3)) == Tensor{1, 2});

  const Output signal = Given({1.0, 2.0, 0.0, -1.0});
  const Output spectrum = RealFft(signal, {4});
  CheckClose(Run(Real(spectrum)), {2.0, 1.0, 0.0});
  CheckClose(Run(Imag(spectrum)), {0.0, -3.0, 0.0});
  CheckClose(Run(InverseRealFft(spectrum, {4})), Run(signal));
}

TEST_CASE_METHOD(Fixture, "Checks fail the run, and say why") {
  const Output x = Placeholder(graph, DType::kFloat32);
  const Operation positive = Assert(x > 0, {"x is", x});
  session.Run(positive, {{x, 1.F}});
  CheckFails([&] { session.Run(positive, {{x, -2.F}}); }, {"assertion failed", "x is", "-2"});
  CheckFails([&] { session.Run(CheckNumerics(1 / x, "ratio"), {{x, 0.F}}); }, {"ratio", "inf"});
  CHECK(EnsureShape(x, {-1, 3}).shape() == Shape{-1, 3});
}

TEST_CASE_METHOD(Fixture,
                 "A gradient knows its shape, and follows broadcasts of sizes that values decide") {
  const Output x = Placeholder(graph, DType::kFloat32, {-1, 2});
  const Output w = Placeholder(graph, DType::kFloat32, {-1, 2});
  const Output kept = GatherNd(x, Where(x[{Slice{}, 0}] > 0));
  const Output slope = Gradients(kept * w, {w})[0].value_or(x);
  CHECK(slope.shape() == Shape{-1, 2});
  const Tensor rows = {{1.F, 2.F}, {-1.F, 5.F}, {3.F, 4.F}};
  CHECK(session.Run(slope, {{x, rows}, {w, Tensor::Zeros(DType::kFloat32, {1, 2})}}) ==
        Tensor{{4.F, 6.F}});
  CHECK(session.Run(slope, {{x, rows}, {w, Tensor::Zeros(DType::kFloat32, {2, 2})}}) ==
        Tensor{{1.F, 2.F}, {3.F, 4.F}});
}

TEST_CASE("The inverse circular functions of float32 are within a few units in the last place") {
  std::vector<float> xs = {0, 1e-30F, 0.5F, 1, 1e30F};
  for (int i = 1; i < 20'000; ++i) xs.push_back(static_cast<float>(i) / 7919);
  for (const float x : std::vector(xs)) xs.push_back(-x);
  const Graph g;
  const Output x = Constant(g, xs);
  const std::pair<Output, double (*)(double)> functions[] = {
      {Asin(x), std::asin}, {Acos(x), std::acos}, {Atan(x), std::atan}};
  for (const auto& [y, exact] : functions) {
    CAPTURE(y);
    CHECK(std::ranges::equal(xs, Session(g).Run(y).ToVector<float>(), [&](double from, double got) {
      const double want = exact(from);
      return std::isnan(want) ? std::isnan(got)
                              : std::abs(got - want) <= 3e-7 * std::abs(want) &&
                                    std::signbit(got) == std::signbit(want);
    }));
  }
}

TEST_CASE("Poolings of one Relu that differ only at the edge keep their own gradients") {
  const Graph g;
  const Output x = Placeholder(g, DType::kFloat32, {1, 3, 3, 1});
  const Output y = Relu(x);
  const Output padded = MaxPool(y, {.padding = Padding::kSame});
  const Output cut = MaxPool(y);
  const Output slopes = Gradients(padded, {x}, {.seed = padded + cut})[0].value();
  const Tensor image(std::vector{1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F, 8.F, 9.F}, {1, 3, 3, 1});
  CHECK(Session(g).Run(slopes, {{x, image}}).ToVector<float>() ==
        std::vector{0.F, 0.F, 0.F, 0.F, 10.F, 11.F, 0.F, 13.F, 14.F});
}

TEST_CASE("An infinite pixel reaches only the areas that cover it") {
  const Graph g;
  const Output row =
      Constant(g, Tensor(std::vector{1.F, 3.F, HUGE_VALF, 4.F, 5.F, 7.F}, {1, 1, 6, 1}));
  const Output areas = AddOp("ResizeArea", {row, Constant(g, {1, 3})}).output();
  CHECK(Session(g).Run(areas).ToVector<float>() == std::vector{2.F, HUGE_VALF, 6.F});
}

TEST_CASE("A scattered division is exact where its reciprocal is not") {
  const Graph g;
  const Variable v(g, Tensor{49., 1e308});
  const Session session(g);
  session.Run(v.initializer());
  session.Run(
      AddOp("ResourceScatterDiv", {v.handle(), Constant(g, {0, 1}), Constant(g, {49., 1e308})}));
  CHECK(session.Run(v) == Tensor{1., 1.});
}

}  // namespace
}  // namespace sluice

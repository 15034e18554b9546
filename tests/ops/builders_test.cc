// That each C++ function adds the op it stands for, with the right attributes. What the ops compute
// is compared with TensorFlow in tests/tensorflow.
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckClose;
using testing::CheckFails;

class Builders {
 protected:
  // Also checks the shape that the graph inferred.
  void Gives(const Output& output, const Tensor& expected,
             std::source_location caller = std::source_location::current()) const {
    INFO("line " << caller.line());
    const Tensor value = session.Run(output);
    CHECK(value == expected);
    CHECK(output.shape().IsCompatibleWith(value.shape()));
  }

  Graph g;
  Session session{g};
  Output m = Constant(g, {{1, 2, 3}, {4, 5, 6}});
  Output v = Constant(g, {7, -7});
};

TEST_CASE_METHOD(Builders, "Functions of one float agree with <cmath>") {
  constexpr double kX = 0.7;
  const struct {
    Output (*build)(const Operand&, std::string_view);
    double expected;
  } rows[] = {
      {Abs, kX},
      {Ceil, 1},
      {Cos, std::cos(kX)},
      {Elu, kX},
      {Erf, std::erf(kX)},
      {Exp, std::exp(kX)},
      {Expm1, std::expm1(kX)},
      {Floor, 0},
      {Log, std::log(kX)},
      {Log1p, std::log1p(kX)},
      {Neg, -kX},
      {Reciprocal, 1 / kX},
      {Relu, kX},
      {Relu6, kX},
      {Rint, 1},
      {Round, 1},
      {Rsqrt, 1 / std::sqrt(kX)},
      {Selu, 1.0507009873554805 * kX},
      {Sigmoid, 1 / (1 + std::exp(-kX))},
      {Sign, 1},
      {Sin, std::sin(kX)},
      {Softplus, std::log1p(std::exp(kX))},
      {Softsign, kX / (1 + kX)},
      {Sqrt, std::sqrt(kX)},
      {Square, kX * kX},
      {Tanh, std::tanh(kX)},
  };
  for (const auto& [build, expected] : rows) {
    const Output y = build(Constant(g, kX), "");
    INFO(y.operation().op());
    CheckClose(session.Run(y), expected, 1e-14);
  }
  // At kX, these cannot be told from one another.
  const Output wide = Constant(g, {-2.75F, 7.25F});
  Gives(Abs(wide), {2.75F, 7.25F});
  Gives(Relu(wide), {0.F, 7.25F});
  Gives(Relu6(wide), {0.F, 6.F});
  Gives(Ceil(wide), {-2.F, 8.F});
  Gives(Rint(wide), {-3.F, 7.F});
  Gives(Round(wide), {-3.F, 7.F});
  Gives(Sign(wide), {-1.F, 1.F});
  CheckClose(session.Run(Elu(wide)), {std::expm1(-2.75F), 7.25F}, 1e-5);
  Gives(LeakyRelu(Constant(g, -4.F), {.alpha = 0.5}), -2.F);
  Gives(Softmax(Constant(g, {3.F, 3.F})), {0.5F, 0.5F});
}

TEST_CASE_METHOD(Builders, "Operators mean what they do in Python") {
  Gives(m + Constant(g, {{10}, {20}}), {{11, 12, 13}, {24, 25, 26}});
  Gives(1 - v, {-6, 8});
  Gives(-v * 2, {-14, 14});
  Gives(v / 2, {3.5, -3.5});
  Gives(v % 2, {1, 1});
  Gives(FloorDiv(v, 2), {3, -4});
  Gives(TruncateDiv(v, 2), {3, -3});
  Gives(TruncateMod(v, 2), {1, -1});
  Gives(Pow(v, 2), {49, 49});
  Gives(ClipByValue(v, -1, 2), {2, -1});
  Gives(AddN({v, v, v}), {21, -21});
  Gives((v < 7) | (v > 7), {false, true});
  Gives((v <= 7) & !(v >= 7), {false, true});
  Gives(~v ^ 1, {-7, 7});
  Gives(Select(Equal(v, 7), v, 0), {7, 0});
  Gives(Constant(g, {"a", "b"}) + "c", {"ac", "bc"});
  Gives(Imag(Conj(Complex(Cast(v, DType::kFloat32), 2))), {-2.F, -2.F});
}

TEST_CASE_METHOD(Builders, "Indexing is as in NumPy") {
  const Output one = Constant(g, 1);
  Gives(m[-1], {4, 5, 6});
  Gives(m[{one, 2}], 6);
  Gives(m[{Slice{}, Slice{1, 99}}], {{2, 3}, {5, 6}});
  Gives(m[{kEllipsis, Slice{.step = -2}}], {{3, 1}, {6, 4}});
  Gives(m[{Slice{.end = one}, 0, kNewAxis}], Tensor(1).Reshaped({1, 1}));
  Gives(SliceOf(m, {0, 1}, {-1, 1}), {{2}, {5}});
  CheckFails([&] { m[2]; }, {"index 2 is out of range", "builders_test.cc"});
  CheckFails([&] { m[{0, 0, 0}]; }, {"cannot index"});
}

TEST_CASE_METHOD(Builders, "Reductions take their axes in several ways") {
  Gives(ReduceSum(m), 21);
  Gives(ReduceProd(m, {.axes = 0}), {4, 10, 18});
  Gives(ReduceMean(m, {.axes = {-1}, .keep_dims = true}), {{2}, {5}});
  Gives(ReduceMax(m, {.axes = Constant(g, {1})}), {3, 6});
  Gives(ReduceMin(v, {.axes = std::vector<int>()}), {7, -7});
  Gives(ReduceAll(v > 0), false);
  Gives(ReduceAny(v > 0), true);
  Gives(ArgMin(m, {.axis = 1, .dtype = DType::kInt32}), {0, 0});
}

TEST_CASE_METHOD(Builders, "Array ops rearrange") {
  Gives(ShapeOf(m, {.dtype = DType::kInt64}), {2L, 3L});
  Gives(Stack({NumElements(m), RankOf(m)}), {6, 2});
  Gives(Transpose(m), {{1, 4}, {2, 5}, {3, 6}});
  Gives(Squeeze(ExpandDims(v, 1)), {7, -7});
  Gives(BroadcastTo(v, {2, 2}), {{7, -7}, {7, -7}});
  Gives(Tile(v, {2}), {7, -7, 7, -7});
  Gives(Reverse(v, {0}), {-7, 7});
  Gives(Pad(v, Tensor{1, 0}.Reshaped({1, 2})), {0, 7, -7});
  Gives(Split(m, 3, 1)[1], {{2}, {5}});
  Gives(SplitInto(m, {1, -1}, 1)[1], {{2, 3}, {5, 6}});
  Gives(Unstack(m, 1)[2], {3, 6});
  Gives(Gather(m, {2, 0}, {.axis = 1}), {{3, 1}, {6, 4}});
  Gives(Gather(m, {2, 0}, {.axis = 1, .batch_dims = 1}), {3, 4});
  Gives(Where(m > 4), {{1L, 1L}, {1L, 2L}});
  Gives(Range(Constant(g, 5), 0, -2), {5, 3, 1});
  Gives(Fill(Constant(g, {2}), "x"), {"x", "x"});
  Gives(OnesLike(v) + ZerosLike(v), {1, 1});
  Gives(OneHot(Constant(g, {1, 5}), 2), {{0.F, 1.F}, {0.F, 0.F}});
}

TEST_CASE_METHOD(Builders, "Layers take their options") {
  Gives(MatMul(m, m, {.transpose_b = true}), {{14, 32}, {32, 77}});
  Gives(BatchMatMul(m[kNewAxis], m, {.adjoint_b = true})[0], {{14, 32}, {32, 77}});
  Gives(BiasAdd(m, {1, 0, -1}), {{2, 2, 2}, {5, 5, 5}});

  const Output image = Reshape(Cast(m, DType::kFloat32), {1, 2, 3, 1});
  const Output box = Ones(g, DType::kFloat32, {2, 2, 1, 1});
  const auto flat = [](const Output& x) { return Reshape(x, {-1}); };
  Gives(flat(Conv2D(image, box)), {12.F, 16.F});
  Gives(flat(Conv2D(image, box, {.strides = {2}, .padding = Padding::kSame})), {12.F, 9.F});
  Gives(flat(DepthwiseConv2D(image, box, {.padding = Padding::Explicit(0, 0, 1, 0)})),
        {5.F, 12.F, 16.F});
  Gives(flat(MaxPool(image, {.window = {2, 1}})), {4.F, 5.F, 6.F});
  Gives(flat(AvgPool(Reshape(image, {1, 1, 2, 3}), {.format = DataFormat::kChannelsFirst})), {3.F});
  const BatchNormResult norm = FusedBatchNorm(image, {2}, {1}, {3}, {4}, {.epsilon = 0});
  Gives(flat(norm.y), {-1.F, 0.F, 1.F, 2.F, 3.F, 4.F});
}

TEST_CASE_METHOD(Builders, "Axes are not read beyond a constant whose reshaping fails in the run") {
  const Output rows = Placeholder(g, DType::kInt32, {});
  const Output table = Reshape(v, Stack({rows, 30}));
  const Output axes = Reshape(SliceOf(table, {0, 0}, {1, 30}), {30});
  const Output sum = ReduceSum(m, {.axes = axes});
  CheckFails([&] { session.Run(sum, {{rows, 1}}); }, {"cannot reshape"});
}

TEST_CASE_METHOD(Builders, "Shapes are inferred through open sizes") {
  const Output x = Placeholder(g, DType::kFloat32, {-1, 28, 28, 3});
  const Output y = MaxPool(Conv2D(x, Zeros(g, DType::kFloat32, {5, 5, 3, 8})));
  CHECK(y.shape() == Shape{-1, 12, 12, 8});
  CHECK(Reshape(y, Stack({ShapeOf(y)[0], 12 * 12 * 8})).shape() == Shape{-1, 1152});
  CHECK(Where(x).shape() == Shape{-1, 4});
}

}  // namespace
}  // namespace sluice

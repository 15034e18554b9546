// Each primitive on the GPU, against the CPU. The sizes are chosen to reach each kind of kernel.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/runtime/cuda/rig.h"

namespace sluice {
namespace {

using testing::Comparison;
using enum DType;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::int32_t kLowestInt = std::numeric_limits<std::int32_t>::min();

Output Op(std::string_view op, const std::vector<Operand>& operands, Attrs attrs = {}) {
  return AddOp(op, operands, std::move(attrs)).output();
}

TEST_CASE("Scalar operations agree with the CPU's") {
  Comparison c;
  const Tensor specials = {0.F, -0.F, 0.5F, -1.5F, 2.5F, 100.F, -3e9F, 1e-5F, kInfinity, kNan};
  const Output x = c.Fed(specials);
  const Output column = c.Fed(specials.Reshaped({10, 1}));
  for (const char* op : {"Abs", "Floor", "Ceil", "Rint", "Sqrt", "Exp", "Expm1", "Log", "Log1p",
                         "Sin", "Cos", "Tanh", "Erf", "Sigmoid", "Relu"}) {
    c.Add(Op(op, {x}));
  }
  for (const char* op : {"RealDiv", "FloorMod", "Pow", "Atan2", "Minimum", "LessEqual"}) {
    c.Add(Op(op, {x, column}));
  }
  for (const DType dtype : {kInt8, kUint32, kInt64, kBool, kFloat16, kBFloat16}) {
    c.Add(Cast(Cast(x, dtype), kFloat64));
  }

  const Output i = c.Fed({{0, 1, -1, 7, -7, 31, kLowestInt}});
  const Output j = c.Fed({{5}, {-1}, {2}, {-3}, {kLowestInt}});
  c.Add(TruncateDiv(i, j) ^ (TruncateMod(i, j) * 3) ^ (Pow(i, j & 5) + Abs(i)) ^ (~i | -j));
  const Output u = c.Fed(kUint64, {5, 7}, 0, 9);
  c.Add(Maximum(u * u - 20, u) + Cast(!(u < 4), kUint64));
  const Output d = c.Fed(kFloat64, {12});
  c.Add(Erf(d) + Sin(d) * Exp(d) - Log1p(Abs(d)) / Sqrt(d * d + 1));

  const Output z = c.Fed(kComplex64, {40});
  const Output w = c.Fed(kComplex128, {40}, -0.8, 0.8);
  c.Add(Sqrt(z) + Tanh(z) * Conj(z) - Sin(z) / Cos(z));
  c.Add(Expm1(w) + Log1p(w) + Pow(w, Cast(z, kComplex128)) + Complex(Abs(w), Imag(w)));
  c.Check();
}

TEST_CASE("Loops follow any layout") {
  Comparison c;
  const Output x = c.Fed(kFloat32, {6, 5, 4});
  c.Add(Transpose(x, {2, 0, 1}) * c.Fed(kFloat32, {6, 1}));
  c.Add(Concat({Reverse(x, {0, 2}), x * 2}, 1));
  c.Add(Pad(c.Fed(kInt8, {3, 4}), {{1, 0}, {2, 2}}));
  c.Add(c.Fed(kFloat32, {0, 3}) + 1);
  c.Add(OneHot(c.Fed(kInt32, {30}, 0, 9), 10));
  // Large enough for a thread to take four elements: aligned, repeated, misaligned and strided.
  const Output wide = c.Fed(kFloat32, {260, 260});
  const Output window = SliceOf(wide, {1, 1}, {256, 256});
  c.Add(Relu(wide + c.Fed(kFloat32, {260})) * c.Fed(kFloat32, {260, 1}));
  c.Add(window < Transpose(window) + Cast(c.Fed(kFloat64, {256, 256}), kFloat32));
  c.Check();
}

TEST_CASE("Reductions give the same along rows, across rows and in parts") {
  Comparison c;
  for (const Shape& shape : std::vector<Shape>{{7, 3}, {9, 40}, {3, 1100}, {2, 20000}, {300, 1}}) {
    const Output x = c.Fed(kFloat32, shape);
    c.Add(LogSoftmax(x));
    c.Add(ReduceMean(x, {.axes = 0}));
  }
  c.Add(Softmax(c.Fed({{-1e30F, -1e30F, -1e30F}}) * 0.1F));
  const Output tall = c.Fed(kFloat64, {3000, 5});
  c.Add(Transpose(Softmax(Transpose(tall))));
  c.Add(ArgMax(c.Fed(kInt32, {20, 70}, -9, 9), {.axis = 1}));
  c.Add(ReduceProd(c.Fed(kComplex64, {4, 3, 5}), {.axes = {0, 2}}));
  c.Add(ReduceAll(c.Fed(kFloat32, {30, 4}) > -1.5, {.axes = 1}));
  c.Add(ReduceMin(c.Fed(kInt64, {12, 600}, -999, 999), {.axes = 1}));
  c.Add(ReduceMax(c.Fed({{1.F, kNan, 2.F}, {-kInfinity, -kInfinity, -kInfinity}}), {.axes = 1}));
  c.Add(ReduceMean(c.Fed(kFloat32, {3, 0}), {.axes = 1}));
  c.Check();
}

TEST_CASE("Gathers, scans, sorts and random numbers agree with the CPU's") {
  Comparison c;
  const Output indices = c.Fed(kInt32, {3, 4}, 0, 4);
  c.Add(Gather(c.Fed(kFloat32, {5, 8}), indices));
  c.Add(Gather(c.Fed(kUint8, {3, 2, 5, 3}), indices, {.axis = 2, .batch_dims = 1}));
  for (const Shape& shape : std::vector<Shape>{{3, 50, 2}, {2, 9000, 1}, {1, 200, 3}}) {
    c.Add(Op("Cumsum", {c.Fed(kInt32, shape, -9, 9), 1}));
  }
  c.Add(Op("Cumprod", {c.Fed(kFloat64, {300}, 0.9, 1.1), 0}));
  c.Add(AddOp("TopKV2", {c.Fed({{1.F, kNan, -0.F, 1.F, 0.F, kInfinity}}), 6}).output(1));
  c.Add(AddOp("TopKV2", {c.Fed(kFloat32, {2, 700}), 9}).output(1));
  c.Add(AddOp("TopKV2", {c.Fed(kInt32, {2, 1100}, 0, 50), 1100}).output(1));
  for (const char* op : {"UnsortedSegmentSum", "UnsortedSegmentMax"}) {
    c.Add(Op(op, {c.Fed(kFloat32, {600, 3}), c.Fed(kInt32, {600}, -1, 19), 20}));
  }
  c.Add(RandomUniform(c.graph(), {1001}, {.seed = 1}));
  c.Add(RandomUniform(c.graph(), {33}, {.dtype = kFloat64, .seed = 2}));
  c.Add(RandomUniform(c.graph(), {33}, {.max = 1000, .dtype = kInt32, .seed = 3}));
  c.Check();
}

void AddProducts(Comparison& c) {
  const Output a = c.Fed(kFloat32, {5, 7});
  const Output b = c.Fed(kFloat32, {7, 6});
  const Output bias = SliceOf(c.Fed(kFloat32, {7}), {1}, {6});
  c.Add(Relu6(MatMul(a, b) + bias + c.Fed(kFloat32, {5, 6})));
  c.Add(MatMul(b, a, {.transpose_a = true, .transpose_b = true}));
  c.Add(MatMul(SliceOf(a, {1, 1}, {1, 5}), SliceOf(b, {2, 1}, {5, 1})));
  c.Add(Relu(MatMul(c.Fed({{kNan, 1.F}, {-1.F, -2.F}}), c.Fed(kFloat32, {2, 2}))));
  c.Add(MatMul(c.Fed(kFloat32, {5, 0}), c.Fed(kFloat32, {0, 6})) + bias);
  const Output heads = Transpose(c.Fed(kFloat64, {2, 5, 3, 4}), {0, 2, 1, 3});
  c.Add(BatchMatMul(heads, heads, {.adjoint_b = true}));
  c.Add(BatchMatMul(a, c.Fed(kFloat32, {3, 7, 2})));
  c.Add(BatchMatMul(c.Fed(kFloat32, {70000, 1, 2}), c.Fed(kFloat32, {70000, 2, 1})) +
        c.Fed(kFloat32, {70000, 1, 1}));
  c.Add(MatMul(a, c.Fed(kFloat32, {7, 1})) + c.Fed(kFloat32, {1}));
  c.Add(MatMul(c.Fed(kInt32, {4, 5}, -9, 9), c.Fed(kInt32, {5, 3}, -9, 9)));
  c.Add(MatMul(c.Fed(kComplex64, {4, 5}), c.Fed(kComplex64, {5, 3})));

  const auto with_gradients = [&](const Output& y, const std::vector<Wrt>& xs) {
    c.Add(y);
    for (const auto& slope : Gradients(y, xs, {.seed = c.Fed(y.dtype(), y.shape())})) c.Add(*slope);
  };
  const Output image = c.Fed(kFloat32, {2, 8, 7, 4});
  const Output filters = c.Fed(kFloat32, {3, 2, 4, 6});
  const Output square = Constant(c.graph(), c.Random(kFloat32, {3, 3, 4, 4}));
  c.Add(Relu(Conv2D(image, square, {.padding = Padding::kSame}) + c.Fed(kFloat32, {4}) + image));
  c.Add(Conv2D(image, c.Fed(kFloat32, {2, 2, 2, 6}), {.dilations = {2}}));
  c.Add(Conv3D(c.Fed(kFloat64, {1, 4, 4, 3, 2}), c.Fed(kFloat64, {2, 3, 1, 2, 3})));
  with_gradients(Conv2D(image, filters, {.strides = {2}, .padding = Padding::kSame}),
                 {image, filters});
  const Output pointwise = c.Fed(kFloat32, {1, 1, 4, 5});
  with_gradients(Conv2D(image, pointwise), {pointwise});
  with_gradients(DepthwiseConv2D(image, filters, {.padding = Padding::kSame}), {filters});
}

TEST_CASE("Matmuls and convolutions agree with the CPU's") {
  Comparison c;
  AddProducts(c);
  c.Check();
}

TEST_CASE("Products that the libraries refuse run on plain kernels", "[stand-in]") {
  Comparison c;
  AddProducts(c);
  const testing::Growth matmuls("cublasLtMatmul");
  const testing::Growth convolutions("cudnnConvolutionForward");
  const testing::Growth gradients("cudnnConvolutionBackwardFilter");
  {
    const testing::StandInSetting refuse("UNSUPPORTED", 1);
    c.Check();
  }
  CHECK(matmuls() + convolutions() + gradients() == 0);
  c.Check();
  CHECK(std::min({matmuls(), convolutions(), gradients()}) > 0);
}

TEST_CASE("Pooling and its gradients agree with the CPU's") {
  Comparison c;
  // Integers, so that windows have ties.
  Tensor values = c.Random(kInt32, {2, 7, 6, 3}).ConvertedTo(kFloat32);
  values.mutable_values<float>()[40] = kNan;
  const Output x = c.Fed(values);
  const PoolOptions overlapping{.window = {3, 2}, .strides = {2, 1}, .padding = Padding::kSame};
  for (const Output& y : {MaxPool(x, overlapping), AvgPool(x, overlapping),
                          MaxPool(x, {.window = {2}, .strides = {3}})}) {
    c.Add(y);
    c.Add(*Gradients(y, {x}, {.seed = c.Fed(kFloat32, y.shape())})[0]);
  }
  c.Add(AvgPool3D(c.Fed(kFloat32, {1, 4, 5, 4, 2})));
  c.Check();
}

TEST_CASE("Control flow and ops on the host mix with work on the GPU") {
  Comparison c;
  const Output x = c.Fed(kFloat32, {4, 4});
  const auto body = [&](const Outputs& v) {
    const auto grow = [&] { return Outputs{Tanh(MatMul(v[1], x))}; };
    const auto keep = [&] { return Outputs{v[1]}; };
    return Outputs{v[0] + 1, If(ReduceSum(v[1]) < 1, grow, keep)[0] - 0.25,
                   Concat({v[2], v[1]}, 0)};
  };
  const Outputs looped = While([](const Outputs& v) { return v[0] < 5; }, body, {0, x, x},
                               {.shapes = {{}, {4, 4}, {-1, 4}}});
  c.Add(looped[1]);
  c.Add(looped[2]);
  c.Add(Cast(Where(x > 0), kFloat32) * 2);
  c.Check();
}

TEST_CASE("TF32 is used only when it is allowed", "[stand-in]") {
  constexpr float kFine = 1 + 0x1p-20F;
  const Graph g;
  const Output x = Placeholder(g, kFloat32, {1, 2, 1, 1});
  const std::vector<Endpoint> products = {
      MatMul(Reshape(x, {1, 2}), Constant(g, {{1.F, 1.F}, {0.F, 0.F}})),
      Conv2D(x, Constant(g, Tensor({1.F, 1.F, 0.F, 0.F}).Reshaped({2, 1, 1, 2})))};
  for (const bool allow_tf32 : {false, true}) {
    const Session session(g, {.device = "GPU", .allow_tf32 = allow_tf32});
    for (const Tensor& y : session.Run(products, {{x, Tensor({kFine, 1.F}).Reshaped(x.shape())}})) {
      CHECK(y.values<float>()[0] == (allow_tf32 ? 1 : kFine));
    }
  }
}

}  // namespace
}  // namespace sluice

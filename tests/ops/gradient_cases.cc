// The cases of element-wise ops, reductions and the ops that move elements.
#include "sluice/tests/ops/gradient_cases.h"

#include <string>
#include <vector>

namespace sluice::testing {
namespace {

using Ints = std::vector<int>;
using Text = std::string;

constexpr DType kComplex = DType::kComplex128;
const Varying kVector{{5}};
const Varying kMatrix{{3, 4}};
const Varying kBlock{{2, 3, 4}};
const Varying kScalar{};
const Varying kPlane{{5}, -2, 2, kComplex};

std::vector<GradientCase> Functions() {
  std::vector<GradientCase> cases;
  for (const DType dtype : {DType::kFloat64, kComplex}) {
    for (const char* op :
         {"Neg",  "Sign",  "Square", "Sqrt",    "Rsqrt", "Reciprocal", "Inv",     "Exp",  "Expm1",
          "Log",  "Log1p", "Tanh",   "Sigmoid", "Sin",   "Cos",        "Tan",     "Asin", "Acos",
          "Atan", "Sinh",  "Cosh",   "Asinh",   "Atanh", "Identity",   "Snapshot"}) {
      cases.push_back({Op(op), {{{5}, 0.2, 0.9, dtype}}});
    }
    cases.push_back({Op("Acosh"), {{{5}, 1.2, 3, dtype}}});
    for (const char* op : {"Add", "AddV2", "Sub", "Mul", "MulNoNan", "Div", "RealDiv", "DivNoNan",
                           "Pow", "SquaredDifference", "Xlogy", "Xlog1py", "Xdivy"}) {
      cases.push_back({Op(op), {{{2, 1, 3}, 0.5, 2, dtype}, {{4, 1}, 0.5, 2, dtype}}});
    }
    cases.push_back({Op("InvGrad"), {{{3}, 0.5, 2, dtype}, {{3}, 0.5, 2, dtype}}});
  }
  for (const char* op : {"Abs", "Erf", "Erfc", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu",
                         "Softplus", "Softsign", "Softmax", "LogSoftmax", "L2Loss"}) {
    cases.push_back({Op(op), {{{3, 4}, -4, 8}}});
  }
  for (const char* op : {"Maximum", "Minimum", "Atan2", "FloorMod", "TruncateMod", "Mod"}) {
    cases.push_back({Op(op), {kMatrix, {{4}, 0.5, 1.5}}});
  }
  for (const char* op : {"Real", "Imag", "Angle", "ComplexAbs"}) {
    cases.push_back({Op(op, {}, {{"Tout", DType::kFloat64}}), {kPlane}});
  }
  return cases;
}

std::vector<GradientCase> Reductions() {
  std::vector<GradientCase> cases;
  for (const char* op : {"Sum", "Mean", "Prod", "Max", "Min"}) {
    cases.push_back({Op(op, {Ints{-1, 0}}), {kBlock}});
    cases.push_back({Op(op, {1}, {{"keep_dims", true}}), {kBlock}});
    cases.push_back({Op(op, {Ints{0, 1}}), {kMatrix}});
    cases.push_back({Op(op, {Ints{}}), {kScalar}});
  }
  for (const bool flag : {false, true}) {
    for (const char* op : {"Cumsum", "Cumprod"}) {
      cases.push_back({Op(op, {1}, {{"exclusive", flag}}), {kBlock}});
      cases.push_back({Op(op, {-1}, {{"exclusive", flag}, {"reverse", true}}), {kMatrix}});
    }
  }
  for (const Text kind : {"Sum", "Prod", "Max", "Min"}) {
    cases.push_back({Op("UnsortedSegment" + kind, {Tensor{{2, 0, 0}, {-1, 2, 1}}, 3}), {kBlock}});
    cases.push_back({Op("Segment" + kind, {Ints{0, 2, 2}}), {kMatrix}});
  }
  return cases;
}

std::vector<GradientCase> Products() {
  std::vector<GradientCase> cases;
  for (int flags = 0; flags < 4; ++flags) {
    const bool a = flags % 2 != 0;
    const bool b = flags / 2 != 0;
    const Attrs adjoints = {{"adj_x", a}, {"adj_y", b}};
    const Varying square{{3, 3}, -2, 2, kComplex};
    cases.push_back({Op("MatMul", {}, {{"transpose_a", a}, {"transpose_b", b}}), {square, square}});
    cases.push_back({Op("BatchMatMul", {}, adjoints), {{{2, 3, 3}}, {{2, 3, 3}}}});
    cases.push_back({Op("BatchMatMulV2", {}, adjoints), {{{2, 3, 3}, -2, 2, kComplex}, square}});
    cases.push_back({Op("BatchMatMulV2", {}, adjoints), {{{2, 1, 3, 3}}, {{4, 3, 3}}}});
  }
  return cases;
}

std::vector<GradientCase> BatchNorms() {
  const auto single = [](const Shape& shape) { return Varying{shape, 0.5, 2, DType::kFloat32}; };
  const Varying channels = single({2});
  const std::vector<Varying> inputs = {single({3, 2, 2, 2}), channels, channels, channels,
                                       channels};
  std::vector<GradientCase> cases;
  for (const bool training : {false, true}) {
    const Attrs attrs = {{"is_training", training}, {"exponential_avg_factor", 0.5F}};
    for (const char* op : {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}) {
      cases.push_back({Op(op, {}, attrs), inputs});
    }
    cases.push_back({Op("FusedBatchNormV3", {}, attrs, 2), inputs});
    for (const char* op : {"FusedBatchNormGrad", "FusedBatchNormGradV2"}) {
      cases.push_back({Op(op, {}, {{"is_training", training}}),
                       {inputs[0], inputs[0], channels, channels, channels},
                       false});
    }
    const Attrs first = {{"is_training", training}, {"data_format", Text("NCHW")}};
    cases.push_back(
        {Op("FusedBatchNormV3", {{0.F, 1.F}, {1.F, 2.F}}, first), {inputs[0], channels, channels}});
  }
  return cases;
}

// Sets one element to zero, while keeping its gradient.
Output WithZero(const Output& x) { return x * Tensor{1.0, 1.0, 0.0, 1.0, 1.0}; }

const GradientCases kFunctions(Functions());
const GradientCases kReductions(Reductions());
const GradientCases kProducts(Products());
const GradientCases kBatchNorms(BatchNorms());

// clang-format off
const GradientCases kOthers({
    {Op("Mul"), {kScalar, kMatrix}},
    {Op("Mul"), {kMatrix, {{3, 1}}}},
    {Op("Sub"), {{{1, 4}}, {{1, 4}}}},
    {Op("Mul"), {{{0, 4}}, {{4}}}},
    {[](Xs x) { return x[0] * x[0]; }, {kVector}},
    {[](Xs x) { return Pow(x[0], 3) + Pow(x[0], 1) + Pow(x[0], 0); }, {kVector}},
    {[](Xs x) { return PlaceholderWithDefault(x[0]); }, {kVector}},
    {Op("AddN"), {kVector, kVector, kVector}},
    {Op("IdentityN", {}, {}, 1), {kVector, kMatrix}},
    {Op("ClipByValue"), {kMatrix, {{}, -1.5, -1}, {{3, 4}, 0, 1}}},
    {Op("Erfinv"), {{{5}, -1, 0.9}}},
    {Op("Ndtri"), {{{5}, 0, 0.9}}},
    {Op("Lgamma"), {kVector}},
    {Op("Digamma"), {{{5}, 0.5, 4}}},
    {Op("Digamma"), {{{5}, -1.9, -1.1}}},
    {Op("Conj"), {kPlane}},
    {Op("Complex", {}, {{"Tout", kComplex}}), {kMatrix, {{4}}}},
    {Op("Cast", {}, {{"DstT", kComplex}}), {kVector}},
    {Op("Cast", {}, {{"DstT", DType::kFloat64}}), {kPlane}},
    {[](Xs x) { return Select(Tensor{{true}, {false}, {true}}, x[0], x[1]); }, {kScalar, {{4}}}},
    {[](Xs x) { return AddOp("Select", {{true, false, true}, x[0], x[1]}).output(); }, {kMatrix, kMatrix}},
    {Op("BatchMatMulV3", {}, {{"Tout", DType::kFloat64}}), {kBlock, {{4, 2}, -2, 2, DType::kFloat32}}, true, std::nullopt},
    {Op("BiasAdd"), {kBlock, {{4}}}},
    {Op("BiasAddV1"), {kMatrix, {{4}}}},
    {Op("BiasAdd", {}, {{"data_format", Text("NCHW")}}), {kBlock, {{3}}}},
    {Op("SparseSoftmaxCrossEntropyWithLogits", {Ints{3, 0, 1}}), {kMatrix}},
    {[](Xs x) { return Op("SoftmaxCrossEntropyWithLogits")({x[0], Softmax(x[1])}); }, {kMatrix, {{1, 4}}}},

    {Op("Prod", {0}), {kPlane}},
    {[](Xs x) { return ReduceProd(WithZero(x[0])); }, {kVector}},
    {[](Xs x) { return Cumprod(WithZero(x[0])); }, {kVector}},
    {[](Xs x) { return ReduceMean(x[0], {.axes = RankOf(x[0]) - 1}); }, {kBlock}},
    {Op("SegmentMean", {Ints{0, 2, 2}}), {kMatrix}},
    {[](Xs x) { return WeightedBincount({1, 4, 1, 0, 2}, 3, x[0]); }, {kVector}},
    {[](Xs x) { return AddOp("DenseBincount", {{{1, 4}, {0, 0}}, 3, x[0]}).output(); }, {{{2, 2}}}},

    {Op("Reshape", {Ints{-1, 2}}), {kMatrix}},
    {Op("ExpandDims", {-1}), {kMatrix}},
    {Op("Squeeze"), {{{3, 1}}}},
    {Op("Transpose", {Ints{2, 0, 1}}), {kBlock}},
    {Op("ConjugateTranspose", {Ints{1, 0}}), {{{2, 3}, -2, 2, kComplex}}},
    {Op("BroadcastTo", {Ints{2, 3, 4}}), {{{3, 1}}}},
    {[](Xs x) { return Fill({2, 3}, x[0]); }, {kScalar}},
    {[](Xs x) { return Range(x[0], 9, x[1]); }, {kScalar, {{}, 1, 2}}},
    {Op("LinSpace", {4}), {kScalar, kScalar}},
    {[](Xs x) { return AddOp("OneHot", {{2, 0}, 3, x[0], x[1]}).output(); }, {kScalar, kScalar}},

    {Op("ConcatV2", {-1}), {kMatrix, {{3, 1}}, {{3, 0}}}},
    {[](Xs x) { return AddOp("Concat", {0, x[0], x[1]}).output(); }, {kMatrix, {{2, 4}}}},
    {[](Xs x) { return Split(x[0], 2, 1)[1]; }, {kMatrix}},
    {[](Xs x) { return SplitInto(x[0], {1, -1}, -1)[1]; }, {kMatrix}},
    {Op("Pack", {}, {{"axis", -1}}), {kVector, kVector}},
    {Op("Unpack", {}, {{"num", 3}}, 2), {kMatrix}},
    {Op("Slice", {Ints{1, 1}, Ints{-1, 2}}), {kMatrix}},
    {[](Xs x) { return x[0][{-1, kNewAxis, kEllipsis, Slice{.step = -2}}]; }, {kBlock}},
    {[](Xs x) { return x[0][{Slice{1}, ArgMax(x[0][0])}]; }, {kMatrix}},
    {[](Xs x) { return AddOp("TensorStridedSliceUpdate", {x[0], Ints{0}, Ints{3}, Ints{2}, x[1]}).output(); }, {kMatrix, {{2, 4}}}},

    {Op("Tile", {Ints{2, 3}}), {kMatrix}},
    {Op("ReverseV2", {Ints{1}}), {kMatrix}},
    {Op("Reverse", {{true, false}}), {kMatrix}},
    {Op("ReverseSequence", {Ints{3, 0, 2, 1}}, {{"seq_dim", 0}, {"batch_dim", 1}}), {kMatrix}},
    {Op("Roll", {Ints{1, -5}, Ints{0, 1}}), {kMatrix}},
    {Op("Pad", {{{1, 0}, {2, 3}}}), {kMatrix}},
    {[](Xs x) { return PadWith(x[0], {{1, 2}}, x[1]); }, {kVector, kScalar}},
    {Op("MirrorPad", {{{2, 1}, {0, 3}}}, {{"mode", Text("REFLECT")}}), {kMatrix}},
    {Op("MirrorPad", {{{3, 3}, {1, 0}}}, {{"mode", Text("SYMMETRIC")}}), {kMatrix}},
    {Op("SpaceToBatchND", {Ints{2}, {{1, 0}}}), {kBlock}},
    {Op("SpaceToBatch", {{{1, 0}, {0, 0}}}, {{"block_size", 2}}), {{{1, 3, 2, 2}}}},
    {Op("SpaceToDepth", {}, {{"block_size", 2}}), {{{1, 4, 2, 2}}}},

    {Op("Gather", {Tensor{{2, 0}, {2, 2}}}), {kMatrix}},
    {Op("GatherV2", {1, 0}), {kMatrix}},
    {[](Xs x) { return Concat({Gather(x[0], {0, 2}), Gather(x[0], {2, 2})}, 0); }, {kMatrix}},
    {[](Xs x) { return x[0] * Gather(x[0], {0, 2, 2}); }, {kMatrix}},
    {Op("GatherV2", {Ints{3, 0, 3}, -1}), {kBlock}},
    {Op("GatherV2", {{{1, 1}, {0, 3}}, 2}, {{"batch_dims", 1}}), {kBlock}},
    {Op("GatherNd", {{{1, 2}, {0, 0}, {1, 2}}}), {kBlock}},
    {Op("GatherNd", {Tensor{{1}, {1}}}), {kBlock}},
    {[](Xs x) { return TensorScatterUpdate(x[0], {{1}, {0}, {1}}, x[1]); }, {kMatrix, kMatrix}},
    {[](Xs x) { return TensorScatterAdd(x[0], {{1}, {0}, {1}}, x[1]); }, {kMatrix, kMatrix}},
    {[](Xs x) { return TensorScatterSub(x[0], {{1}, {0}, {1}}, x[1]); }, {kMatrix, kMatrix}},
    {[](Xs x) { return TensorScatterMax(x[0], {{1}, {0}, {1}}, x[1]); }, {kMatrix, kMatrix}},
    {[](Xs x) { return TensorScatterMin(x[0], {{1}, {0}, {1}}, x[1]); }, {kMatrix, kMatrix}},
    {Op("DynamicPartition", {{{1, 0, 1}, {2, 1, 1}}}, {{"num_partitions", 3}}, 1), {kBlock}},
    {[](Xs x) { return DynamicStitch({Ints{4, 0, 2}, 0}, {x[0], x[1]}); }, {kMatrix, {{4}}}},
    {[](Xs x) { return AddOp("ParallelDynamicStitch", {Ints{1, 0, 2}, x[0]}, {{"N", 1}}).output(); }, {kMatrix}},
});
// clang-format on

}  // namespace
}  // namespace sluice::testing

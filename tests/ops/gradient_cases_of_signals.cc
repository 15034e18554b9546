// The cases of sorting, matrices, images and spectra.
#include <cstdint>
#include <string>
#include <vector>

#include "sluice/tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Ints = std::vector<int>;
using List = std::vector<std::int64_t>;
using Text = std::string;

const Varying kMatrix{{3, 4}};
const Varying kBlock{{2, 3, 4}};
const Varying kImages{{2, 4, 5, 2}};
const Varying kSingleImages{{2, 4, 5, 2}, -2, 2, DType::kFloat32};
const Varying kVolumes{{1, 3, 4, 3, 2}};

std::vector<GradientCase> Families() {
  std::vector<GradientCase> cases;
  for (const Text name : {"FFT", "FFT2D", "FFT3D"}) {
    const Ints lengths = name == "FFT" ? Ints{4} : name == "FFT2D" ? Ints{2, 3} : Ints{2, 3, 4};
    const Varying spectrum{{2, 3, 4}, -2, 2, DType::kComplex128};
    const Attrs wide = {{"Treal", DType::kFloat64}, {"Tcomplex", DType::kComplex128}};
    cases.push_back({Op(name), {spectrum}});
    cases.push_back({Op("I" + name), {spectrum}});
    cases.push_back({Op("R" + name, {lengths}, wide), {kBlock}});
    cases.push_back({Op("IR" + name, {lengths}, wide), {spectrum}});
  }
  for (const char* op : {"ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"}) {
    for (const char* alignment : {"align_corners", "half_pixel_centers"}) {
      cases.push_back({Op(op, {Ints{3, 7}}, {{alignment, true}}), {kSingleImages}});
    }
  }
  // TensorFlow infers wrong shapes for a band where sizes are open.
  const Varying packed{{2, 3, 3}};
  for (const Text version : {"V2", "V3"}) {
    const auto with_padding = [](const Text& op, const std::vector<Operand>& between) {
      return [=](Xs x) {
        std::vector<Operand> rest = between;
        rest.emplace_back(x[1]);
        return Op(op, rest)({x[0]});
      };
    };
    cases.push_back({with_padding("MatrixDiag" + version, {Ints{-1, 1}, 3, 4}),
                     {packed, {}},
                     true,
                     Form::kStatic});
    cases.push_back({with_padding("MatrixDiagPart" + version, {Ints{-2, 1}}),
                     {kBlock, {}},
                     true,
                     Form::kStatic});
    cases.push_back(
        {Op("MatrixSetDiag" + version, {Ints{0, 2}}), {kBlock, packed}, true, Form::kStatic});
  }
  return cases;
}

GradientCase Sums(const char* equation, const std::vector<Varying>& inputs,
                  std::source_location location = std::source_location::current()) {
  return {.function = Op("Einsum", {}, {{"equation", Text(equation)}}),
          .inputs = inputs,
          .location = location};
}

const GradientCases kFamilies(Families());

// clang-format off
const GradientCases kOthers({
    {Op("TopKV2", {2}), {kBlock}},
    {Op("TopK", {}, {{"k", 3}}), {kMatrix}, true, std::nullopt},
    {Op("NthElement", {1}), {kBlock}},
    {[](Xs x) { return Sort(x[0]); }, {kMatrix}},
    {[](Xs x) { return EnsureShape(CheckNumerics(x[0], "x"), {3, -1}); }, {kMatrix}},
    {Op("CheckNumericsV2", {}, {{"message", Text("x")}}), {kMatrix}},

    {Op("MatrixDiag"), {kMatrix}},
    {Op("MatrixDiagPart"), {kBlock}},
    {Op("MatrixSetDiag"), {kBlock, {{2, 3}}}},
    {[](Xs x) { return MatrixDiag(x[0], {.diagonal = -1}); }, {kMatrix}, true, Form::kStatic},
    {Op("MatrixBandPart", {1, 0}), {kBlock}},
    {Op("Diag"), {{{2, 2}}}},
    {Op("Cross"), {{{2, 3}}, {{2, 3}}}},
    Sums("ij,kj->ki", {{{3, 4}, -2, 2, DType::kComplex128}, {{2, 4}, -2, 2, DType::kComplex128}}),
    Sums("...j,jk->...k", {kBlock, {{4, 2}}}),
    Sums("i...j,j...->...i", {{{3, 1, 4}}, {{4, 2, 5}}}),
    Sums("iij,k->k", {{{3, 3, 2}}, {{4}}}),
    Sums("ij->jj", {kMatrix}),

    {Op("CropAndResize", {Ints{1, 0}, Ints{3, 2}}), {kSingleImages, {{2, 4}, 0.02, 0.22, DType::kFloat32}}, false},
    {Op("CropAndResize", {{{0.1F, 0.2F, 1.3F, 0.9F}}, Ints{1}, Ints{3, 4}}, {{"method", Text("nearest")}}), {kSingleImages}, false},
    {[](Xs x) { return ExtractPatches(x[0], {.strides = {1, 2}, .dilations = {2, 1}, .padding = Padding::kSame}); }, {kImages}},
    {Op("ExtractVolumePatches", {}, {{"ksizes", List{1, 2, 2, 2, 1}}, {"strides", List{1, 1, 2, 1, 1}}, {"padding", Text("VALID")}}), {kVolumes}},
    {[](Xs x) { return LocalResponseNorm(x[0], {.radius = 1, .alpha = 0.5F, .beta = 0.625F}); }, {{{1, 2, 2, 5}}}, false, std::nullopt},
    {Op("LRN"), {kSingleImages}, false},
});
// clang-format on

}  // namespace
}  // namespace sluice::testing

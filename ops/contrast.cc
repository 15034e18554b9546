// The op of images.h that changes the contrast of images.
#include <string_view>
#include <vector>

#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/images.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

Values ExpandAdjustContrast(Expansion& op) {
  const Value x = Widen(op.input(0));
  RequireRankAtLeast(x, 3, "the images");
  const Value pixels = SizeValue(op.builder(), x.dtype(), x.size(-3) * x.size(-2));
  const Value mean = Reduce(ScalarOp::kAdd, x, {x.rank() - 3, x.rank() - 2}) / pixels;
  return {Cast(((x - mean) * op.input(1)) + mean, op.input(0).dtype())};
}

// The op is linear in the images, and is its own transpose. With a factor of 0 it gives the means.
void AdjustContrastGradient(Backprop& op) {
  op.Give(0, AdjustContrast(op.gradient(), op.input(1)));
  const Output spread = op.input(0) - AdjustContrast(op.input(0), ZerosLike(op.input(1)));
  op.Give(1, ReduceSum(sluice::Cast(op.gradient() * spread, DType::kFloat32)));
}

const internal::Registration kOps({
    {.name = "AdjustContrastv2",
     .inputs = {"images: T", "contrast_factor: float32 rank 0"},
     .outputs = {"output: T"},
     .attrs = {{"T", DTypeSet{DType::kFloat16, DType::kFloat32}, DType::kFloat32}},
     .expand = ExpandAdjustContrast,
     .gradient = AdjustContrastGradient},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output AdjustContrast(const Operand& images, const Operand& factor, std::string_view name) {
  return AddOp("AdjustContrastv2", {images, factor}, {}, name).output();
}

}  // namespace sluice

// The ops of images.h that change the size of images, one axis at a time.

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/images.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/contractions.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

constexpr DType kReal = DType::kFloat32;

// One term of each new pixel along an axis: the old pixel at `index` times `weight`.
struct Tap {
  Value index;
  Value weight;
};

// Where the `to` new pixels along an axis lie among the `from` old ones. The arithmetic is in
// float32 and in TensorFlow's order, since rounding decides which pixel is nearest.
class Axis {
 public:
  Axis(const Expansion& op, Size from, Size to)
      : builder_(&op.builder()), from_(from), to_(to), corners_(op.attr<bool>("align_corners")) {
    const Attr* centres = op.node().FindAttr("half_pixel_centers");
    edges_ = centres != nullptr && op.attr<bool>("half_pixel_centers");
    if (corners_ && edges_)
      throw internal::InvalidArgument("align_corners and half_pixel_centers exclude each other");
    builder_->Require(And(Less(0, from), Less(0, to)),
                      "cannot resize from {} to {} pixels: both must be positive", {from, to});
    inset_ = corners_ ? Less(1, to) : 0;
    scale_ = Number(from - inset_) / Number(to - inset_);
    steps_ = builder_->Iota(kReal, to);
  }

  Value Nearest() const { return Clamped(Floor(corners_ ? Scaled() + 0.5 : Scaled())); }

  std::vector<Tap> Linear() const {
    const Value at = Position();
    const Value past = at - Floor(at);
    return {{Clamped(Floor(at)), 1 - past}, {Clamped(Apply(ScalarOp::kCeil, {at})), past}};
  }

  // Keys' kernel, at the 1,024 offsets that TensorFlow tabulates.
  std::vector<Tap> Cubic() const {
    const double a = edges_ ? -0.5 : -0.75;
    const Value at = Position();
    const Value past = Apply(ScalarOp::kRound, {(at - Floor(at)) * 1024}) / 1024;
    std::vector<Tap> taps;
    for (int offset = -1; offset <= 2; ++offset) {
      const Value d = Abs(past - offset);
      const Value index = Floor(at) + offset;
      Value weight = offset == 0 || offset == 1
                         ? ((((a + 2) * d) - (a + 3)) * d * d) + 1
                         : ((((a * d) - (5 * a)) * d + (8 * a)) * d) - (4 * a);
      if (edges_) weight = Select((index >= 0) & (index < Number(from_)), weight, 0);
      taps.push_back({Clamped(index), weight});
    }
    if (!edges_) return taps;
    const Value total = taps[0].weight + taps[1].weight + taps[2].weight + taps[3].weight;
    for (Tap& tap : taps) tap.weight = tap.weight / total;
    return taps;
  }

  // As (taps, to) matrices: the old pixels under each new one, and how much of them it covers. The
  // last goes on for ever.
  Tap Coverage() const {
    const Value begin = steps_ * scale_;
    const Size taps = CeilDiv(from_ - inset_, to_ - inset_) + 1;
    const Value old = InsertAxis(builder_->Iota(kReal, taps), 1) + Floor(begin);
    return {Clamped(old), Min(old + 1, (steps_ + 1) * scale_) - Max(old, begin)};
  }

  // The length of a new pixel.
  const Value& scale() const { return scale_; }

 private:
  Value Number(Size size) const { return SizeValue(*builder_, kReal, size); }
  Value Scaled() const { return (edges_ ? steps_ + 0.5 : steps_) * scale_; }
  Value Position() const { return edges_ ? Scaled() - 0.5 : Scaled(); }
  Value Clamped(const Value& index) const {
    return Min(Max(Cast(index, DType::kInt32), 0), SizeValue(*builder_, DType::kInt32, from_ - 1));
  }

  Builder* builder_;
  Size from_;
  Size to_;
  bool corners_;
  bool edges_;
  Size inset_;
  Value scale_;
  Value steps_;
};

// Resamples `x` along axis 1 or 2 to `size` pixels, or takes a gradient back to that many.
using Step = Value (*)(const Expansion& op, const Value& x, int axis, Size size);
using Kernel = std::vector<Tap> (Axis::*)() const;

// The weights of `tap`, to be broadcast against images like `x`. Repeated for each of a few
// channels, they let a whole row be computed as one.
Value Weights(const Value& x, const Tap& tap, int axis) {
  const Sizes& shape = tap.weight.shape();
  const Value weights = Reshape(Cast(tap.weight, x.dtype()), Joined(shape, Sizes(3 - axis, 1)));
  return axis == 2 && x.size(-1).max() < 16
             ? Dense(BroadcastTo(weights, Joined(shape, {x.size(-1)})))
             : weights;
}

Value Weighted(const Value& x, const Tap& tap, int axis) { return x * Weights(x, tap, axis); }

// Adds the pixels of `x` along `axis` into those of `sums` at `indices`.
Value AddInto(const Value& sums, const Value& indices, const Value& x, int axis) {
  const Size lines = Product(SizesBetween(x, 0, axis));
  const Value starts = IotaAlong(*x.builder, DType::kInt64, lines, 0, 2) *
                       SizeValue(*x.builder, DType::kInt64, sums.size(axis));
  const Value rows =
      Reshape(sums, {lines * sums.size(axis), Product(SizesBetween(x, axis + 1, 4))});
  return Reshape(Scatter(ScalarOp::kAdd, rows, starts + Cast(indices, DType::kInt64), x),
                 sums.shape());
}

Value ZerosAlong(const Value& x, int axis, Size size) {
  Sizes shape = x.shape();
  shape[axis] = size;
  return ZerosOf(x, shape);
}

template <Kernel kKernel>
Value Interpolate(const Expansion& op, const Value& x, int axis, Size size) {
  std::optional<Value> sum;
  for (const Tap& tap : (Axis(op, x.size(axis), size).*kKernel)()) {
    const Value term = Weighted(Cast(GatherAlong(x, tap.index, axis), kReal), tap, axis);
    sum = sum ? *sum + term : term;
  }
  return sum.value_or(x);
}

template <Kernel kKernel>
Value Distribute(const Expansion& op, const Value& gradient, int axis, Size size) {
  Value sums = ZerosAlong(gradient, axis, size);
  for (const Tap& tap : (Axis(op, size, gradient.size(axis)).*kKernel)()) {
    sums = AddInto(sums, tap.index, Weighted(gradient, tap, axis), axis);
  }
  return sums;
}

Value PickNearest(const Expansion& op, const Value& x, int axis, Size size) {
  return GatherAlong(x, Axis(op, x.size(axis), size).Nearest(), axis);
}

Value ReturnToNearest(const Expansion& op, const Value& gradient, int axis, Size size) {
  return AddInto(ZerosAlong(gradient, axis, size), Axis(op, size, gradient.size(axis)).Nearest(),
                 gradient, axis);
}

Value AverageAreas(const Expansion& op, const Value& x, int axis, Size size) {
  const Axis along(op, x.size(axis), size);
  const Tap taps = along.Coverage();
  const Value covered = Cast(GatherAlong(x, taps.index, axis), kReal);
  const Value weights = Weights(covered, taps, axis);
  const Value sums = Reduce(ScalarOp::kAdd, Select(weights > 0, covered * weights, 0), {axis});
  return RemoveAxis(sums / along.scale(), axis);
}

// Input 1 is the new size, or images of that size.
Values ExpandResampling(Expansion& op, Step step) {
  const Value& target = op.input(1);
  const Sizes size =
      target.rank() == 4
          ? SizesBetween(target, 1, 3)
          : CheckedSizes(op.builder(), ElementsOfVector(target, 2, "the size"), "the size");
  // Moving single pixels costs more than moving rows, so it is done where there are fewer rows.
  const bool rows_first = Less(size[0], op.input(0).size(1)) == 1;
  Value x = op.input(0);
  for (const int axis : {rows_first ? 1 : 2, rows_first ? 2 : 1})
    x = step(op, x, axis, size[axis - 1]);
  return {Cast(x, op.node().outputs[0].dtype)};
}

// A resizing op and its gradient op are each other's gradient.
void ResamplingGradient(Backprop& op) {
  const std::string& name = op.operation().op();
  const bool is_backward = name.ends_with("Grad");
  const bool takes_size = is_backward || name == "ResizeNearestNeighbor";
  const Output target = takes_size ? internal::ShapeVector(op.input(0))[Slice{1, 3}] : op.input(0);
  const Attrs attrs = {{"align_corners", op.attr<bool>("align_corners")},
                       {"half_pixel_centers", op.attr<bool>("half_pixel_centers")}};
  op.Give(0, AddOp(is_backward ? name.substr(0, name.size() - 4) : name + "Grad",
                   {op.gradient(), target}, attrs)
                 .output());
}

OpDef Resampling(std::string name, std::vector<ArgDef> inputs, const char* output, DTypeSet dtypes,
                 Step step) {
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = {output},
          .attrs = {{"T", dtypes}, {"align_corners", false}, {"half_pixel_centers", false}},
          .expand = [step](Expansion& op) { return ExpandResampling(op, step); },
          .gradient = ResamplingGradient};
}

const std::vector<ArgDef> kForward = {"images: T rank 4", "size: int32 rank 1"};
const std::vector<ArgDef> kBackward = {"grads: float32 rank 4", "original_image: T rank 4"};

const internal::Registration kOps({
    Resampling("ResizeBilinear", kForward, "resized_images: float32", kReals,
               Interpolate<&Axis::Linear>),
    Resampling("ResizeBilinearGrad", kBackward, "output: T", kFloats, Distribute<&Axis::Linear>),
    Resampling("ResizeBicubic", kForward, "resized_images: float32", kReals,
               Interpolate<&Axis::Cubic>),
    Resampling("ResizeBicubicGrad", kBackward, "output: T", kFloats, Distribute<&Axis::Cubic>),
    Resampling("ResizeNearestNeighbor", kForward, "resized_images: T", kReals, PickNearest),
    Resampling("ResizeNearestNeighborGrad", {"grads: T rank 4", "size: int32 rank 1"}, "output: T",
               kReals, ReturnToNearest),
    {.name = "ResizeArea",
     .inputs = kForward,
     .outputs = {"resized_images: float32"},
     .attrs = {{"T", kReals}, {"align_corners", false}},
     .expand = [](Expansion& op) { return ExpandResampling(op, AverageAreas); },
     .no_gradient = "TensorFlow has no op for it"},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output Resize(const Operand& images, const Operand& size, const ResizeOptions& options) {
  constexpr std::array kNames = {"ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic"};
  const Attrs attrs = {{"align_corners", options.alignment == Alignment::kCorners},
                       {"half_pixel_centers", options.alignment == Alignment::kEdges}};
  return AddOp(kNames.at(static_cast<int>(options.interpolation)), {images, size}, attrs,
               options.name)
      .output();
}

}  // namespace sluice

// CropAndResize, which images.h declares, and its gradient ops.

#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/gradient_rules.h"
#include "sluice/ops/images.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/expansion.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/registration.h"

namespace sluice::ir {
namespace {

constexpr DType kReal = DType::kFloat32;

// Where the crops sample their images along one axis. Each value has axes for the box, the row, the
// column and the channel, some of size 1.
struct Samples {
  Samples(const Value& boxes, int axis, Size pixels, Size count) {
    Builder& builder = *boxes.builder;
    const auto edge = [&](int column) {
      return Reshape(Narrow(boxes, 1, column, 1), {boxes.size(0), 1, 1, 1});
    };
    last = SizeValue(builder, kReal, pixels - 1);
    const Value steps = IotaAlong(builder, kReal, count, axis + 1, 4);
    const Value gaps = SizeValue(builder, kReal, count - 1);
    const Value from = edge(axis);
    const Value to = edge(axis + 2);
    const Value at = Select(gaps > 0, (from * last) + (steps * ((to - from) * last / gaps)),
                            0.5 * (from + to) * last);
    progress = Select(gaps > 0, steps / gaps, 0.5);
    inside = (at >= 0) & (at <= last);
    const Value safe = Select(inside, at, 0);
    past = safe - Floor(safe);
    neighbours = {Cast(Floor(safe), DType::kInt64),
                  Cast(Apply(ScalarOp::kCeil, {safe}), DType::kInt64)};
    nearest = Cast(Floor(safe + 0.5), DType::kInt64);
  }

  Value Weight(int neighbour) const { return neighbour == 0 ? 1 - past : past; }

  Value last;
  // How far through the box a sample is, from 0 to 1.
  Value progress;
  Value inside;
  std::array<Value, 2> neighbours;
  // How far it is past the first of its neighbours.
  Value past;
  Value nearest;
};

class Crops {
 public:
  // Inputs `boxes` and the next are the boxes and their images' indices.
  Crops(const Expansion& op, int boxes, Sizes images, const Sizes& size)
      : images_(std::move(images)),
        boxes_(CheckedBoxes(op, boxes)),
        y_(boxes_, 0, images_[1], size[0]),
        x_(boxes_, 1, images_[2], size[1]),
        shape_({boxes_.size(0), size[0], size[1], images_[3]}) {
    Builder& builder = op.builder();
    builder.Require(Less(0, Min(Min(images_[1], images_[2]), Min(size[0], size[1]))),
                    "cannot take crops of {} from images of shape {}: sizes must be positive",
                    {size, images_});
    builder.CheckIndices(op.input(boxes + 1), images_[0], "image index");
    image_ = Reshape(Cast(op.input(boxes + 1), DType::kInt64), {boxes_.size(0), 1, 1, 1});
    const auto& method = op.attr<std::string>("method");
    is_nearest_ = method == "nearest";
    if (!is_nearest_ && method != "bilinear")
      throw internal::InvalidArgument("the method must be bilinear or nearest, not '", method, "'");
  }

  Value Sampled(const Value& images, float outside) const {
    if (is_nearest_) return Select(Inside(), Fetched(images, y_.nearest, x_.nearest), outside);
    const Value top = AlongRow(images, 0);
    return Select(Inside(), top + ((AlongRow(images, 1) - top) * y_.past), outside);
  }

  Value ForImages(const Value& given) const {
    const Value gradient = Masked(given);
    Value sums = ZerosOf(gradient, {Product({images_[0], images_[1], images_[2]}), images_[3]});
    if (is_nearest_) sums = Scatter(ScalarOp::kAdd, sums, Pixel(y_.nearest, x_.nearest), gradient);
    for (int corner = 0; !is_nearest_ && corner < 4; ++corner) {
      sums =
          Scatter(ScalarOp::kAdd, sums, Pixel(y_.neighbours[corner / 2], x_.neighbours[corner % 2]),
                  gradient * (y_.Weight(corner / 2) * x_.Weight(corner % 2)));
    }
    return Reshape(sums, images_);
  }

  Value ForBoxes(const Value& given, const Value& images) const {
    const Value gradient = Masked(given);
    const auto rise = [&](int row) { return Corner(images, row, 1) - Corner(images, row, 0); };
    const std::array slopes = {AlongRow(images, 1) - AlongRow(images, 0),
                               (rise(0) * y_.Weight(0)) + (rise(1) * y_.Weight(1))};
    std::vector<Piece> columns;
    for (int column = 0; column < 4; ++column) {
      const Samples& axis = column % 2 == 0 ? y_ : x_;
      const Value moved = (column < 2 ? 1 - axis.progress : axis.progress) * axis.last;
      const Value sums = Reduce(ScalarOp::kAdd, gradient * slopes[column % 2] * moved, {1, 2, 3});
      columns.push_back({.value = Reshape(sums, {shape_[0], 1}), .starts = {0, column}});
    }
    return Assemble({shape_[0], 4}, columns);
  }

 private:
  static Value CheckedBoxes(const Expansion& op, int input) {
    const Value& boxes = op.input(input);
    const Size count = op.input(input + 1).size(0);
    op.builder().Require(And(Equal(boxes.size(0), count), Equal(boxes.size(1), 4)),
                         "{} image indices need boxes of shape ({}, 4), not {}",
                         {count, count, boxes.shape()});
    op.builder().Check(Abs(boxes) < HUGE_VAL, "the boxes must be finite");
    return Reshape(boxes, {count, 4});
  }

  Value Inside() const { return y_.inside & x_.inside; }

  Value Masked(const Value& gradient) const {
    return Select(
        Inside(),
        WithSameShape({gradient, ZerosOf(gradient, shape_)}, "the gradient and the crops")[0], 0);
  }

  Value Pixel(const Value& row, const Value& column) const {
    const auto size = [&](int axis) {
      return SizeValue(*row.builder, DType::kInt64, images_[axis]);
    };
    return (((image_ * size(1)) + row) * size(2)) + column;
  }

  Value Fetched(const Value& images, const Value& row, const Value& column) const {
    const Value pixels = Reshape(images, {Product(SizesBetween(images, 0, 3)), images.size(3)});
    return Cast(GatherAlong(pixels, RemoveAxis(Pixel(row, column), 3), 0), kReal);
  }

  Value Corner(const Value& images, int row, int column) const {
    return Fetched(images, y_.neighbours[row], x_.neighbours[column]);
  }

  Value AlongRow(const Value& images, int row) const {
    const Value left = Corner(images, row, 0);
    return left + ((Corner(images, row, 1) - left) * x_.past);
  }

  Sizes images_;
  Value boxes_;
  Samples y_;
  Samples x_;
  Sizes shape_;
  Value image_;
  bool is_nearest_;
};

Sizes SizesFrom(const Value& vector, int count) {
  return CheckedSizes(*vector.builder, ElementsOfVector(vector, count, "the size"), "the size");
}

Values ExpandCrop(Expansion& op) {
  const Crops crops(op, 1, op.input(0).shape(), SizesFrom(op.input(3), 2));
  return {crops.Sampled(op.input(0), op.attr<float>("extrapolation_value"))};
}

Values ExpandGradImage(Expansion& op) {
  const Crops crops(op, 1, SizesFrom(op.input(3), 4), SizesBetween(op.input(0), 1, 3));
  return {Cast(crops.ForImages(op.input(0)), op.attr<DType>("T"))};
}

Values ExpandGradBoxes(Expansion& op) {
  const Crops crops(op, 2, op.input(1).shape(), SizesBetween(op.input(0), 1, 3));
  return {crops.ForBoxes(op.input(0), op.input(1))};
}

void CropGradient(Backprop& op) {
  const Output images = op.input(0);
  const auto& method = op.attr<std::string>("method");
  if (op.wants(0)) {
    op.Give(0, AddOp("CropAndResizeGradImage",
                     {op.gradient(), op.input(1), op.input(2), internal::ShapeVector(images)},
                     {{"T", images.dtype()}, {"method", method}})
                   .output());
  }
  if (op.wants(1) && method == "bilinear")
    op.Give(1, AddOp("CropAndResizeGradBoxes", {op.gradient(), images, op.input(1), op.input(2)})
                   .output());
}

const AttrDef kMethod("method", std::string("bilinear"));
constexpr const char* kFirstOrderOnly =
    "TensorFlow has no ops for the second derivatives of a crop";

const internal::Registration kOps({
    {.name = "CropAndResize",
     .inputs = {"image: T rank 4", "boxes: float32 rank 2", "box_ind: int32 rank 1",
                "crop_size: int32 rank 1"},
     .outputs = {"crops: float32"},
     .attrs = {{"T", kReals}, kMethod, {"extrapolation_value", 0.F}},
     .expand = ExpandCrop,
     .gradient = CropGradient},
    {.name = "CropAndResizeGradImage",
     .inputs = {"grads: float32 rank 4", "boxes: float32 rank 2", "box_ind: int32 rank 1",
                "image_size: int32 rank 1"},
     .outputs = {"output: T"},
     .attrs = {{"T", kFloats}, kMethod},
     .expand = ExpandGradImage,
     .no_gradient = kFirstOrderOnly},
    {.name = "CropAndResizeGradBoxes",
     .inputs = {"grads: float32 rank 4", "image: T rank 4", "boxes: float32 rank 2",
                "box_ind: int32 rank 1"},
     .outputs = {"output: float32"},
     .attrs = {{"T", kReals}, kMethod},
     .expand = ExpandGradBoxes,
     .no_gradient = kFirstOrderOnly},
});

}  // namespace
}  // namespace sluice::ir

namespace sluice {

Output CropAndResize(const Operand& images, const Operand& boxes, const Operand& image_indices,
                     const Operand& size, const CropOptions& options) {
  constexpr std::array kMethods = {"bilinear", "nearest", "bicubic"};
  const Attrs attrs = {
      {"method", std::string(kMethods.at(static_cast<int>(options.interpolation)))},
      {"extrapolation_value", options.outside}};
  return AddOp("CropAndResize", {images, boxes, image_indices, size}, attrs, options.name).output();
}

}  // namespace sluice

#ifndef SLUICE_GRAPH_FORMATS_TENSOR_SLICE_H_
#define SLUICE_GRAPH_FORMATS_TENSOR_SLICE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice::proto {
class TensorSliceProto;
}  // namespace sluice::proto

namespace sluice::internal {

// A box within a tensor. A checkpoint stores a partitioned variable as several.
class TensorSlice {
 public:
  // All of a tensor of shape `whole`.
  explicit TensorSlice(const Shape& whole);
  // These throw unless the box is inside the tensor. A spec is TensorFlow's "shape_and_slices": the
  // whole shape, then a start and a length or "-" for each axis, as in "10 4 5,5:-".
  TensorSlice(const Shape& whole, const proto::TensorSliceProto& message);
  static TensorSlice FromSpec(std::string_view spec);

  const Shape& whole() const { return whole_; }
  // The box's own shape.
  Shape shape() const;
  std::string Spec() const;
  void Encode(proto::TensorSliceProto& message) const;
  // The key under which a checkpoint has this slice of the tensor `name`.
  std::string Key(std::string_view name) const;

  // The number of elements that are in both.
  std::int64_t Overlap(const TensorSlice& other) const;
  // Copies those from `values`, which fill this slice, to `target`, which fills `other`. Strings
  // are copied as views.
  void CopyOverlap(const Tensor& values, const TensorSlice& other, Tensor& target) const;

 private:
  static constexpr std::int64_t kAll = -1;
  struct Extent {
    std::int64_t start = 0;
    std::int64_t length = kAll;
  };

  TensorSlice(const Shape& whole, std::vector<Extent> extents);
  std::int64_t Length(int axis) const;
  // The range along `axis` that is in both, in the whole tensor's positions.
  Extent Shared(const TensorSlice& other, int axis) const;

  Shape whole_;
  std::vector<Extent> extents_;
};

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_TENSOR_SLICE_H_

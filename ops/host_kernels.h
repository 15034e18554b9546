// What ops that run on the host share. Internal to the library.
#ifndef SLUICE_OPS_HOST_KERNELS_H_
#define SLUICE_OPS_HOST_KERNELS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

// What a host kernel takes and gives.
using HostInputs = std::span<const Tensor>;
using Tensors = std::vector<Tensor>;
using Int64s = std::span<const std::int64_t>;

// A new tensor and its elements, to be filled in.
template <typename T>
struct Fresh {
  explicit Fresh(const Shape& shape)
      : tensor(Tensor::Uninitialized(kDTypeOf<T>, shape)), values(tensor.mutable_values<T>()) {}

  Tensor tensor;
  std::span<T> values;
};

// Collects new strings, one piece at a time. Append() and Finish() throw once the strings have
// outgrown the run's memory limit.
class StringWriter {
 public:
  void Append(std::string_view piece) {
    bytes_.append(piece);
    if (bytes_.size() > next_check_) RequireRoom();
  }
  // The bytes so far, to append to directly.
  std::string& bytes() { return bytes_; }
  // Ends the current string.
  void Finish() {
    ends_.push_back(bytes_.size());
    if (tensor_bytes() > next_check_) RequireRoom();
  }
  std::int64_t count() const { return std::ssize(ends_); }
  // `shape` must have as many elements as there are strings.
  Tensor ToTensor(const Shape& shape) const;

 private:
  std::size_t tensor_bytes() const {
    return bytes_.size() + (ends_.size() * sizeof(std::string_view));
  }
  void RequireRoom();

  std::string bytes_;
  std::vector<std::size_t> ends_;
  std::size_t next_check_ = std::size_t{16} << 20U;
};

// The result for each string of `x`, in a tensor of its shape.
template <typename Function>
Value MapStrings(const Value& x, Function function) {
  using T = decltype(function(std::string_view()));
  return x.builder->HostCall({x}, {{kDTypeOf<T>, x.shape()}}, [function](HostInputs in) -> Tensors {
    const Fresh<T> out(in[0].shape());
    std::ranges::transform(in[0].values<std::string_view>(), out.values.begin(), function);
    return {out.tensor};
  })[0];
}

// The same for a function that appends a new string to `out`.
using Rewrite = std::function<void(std::string_view text, std::string& out)>;
Tensor RewriteStrings(const Tensor& x, const Rewrite& rewrite);
Value RewriteStrings(const Value& x, Rewrite rewrite);

// An op whose output follows from the strings at the same position, and so has no gradient.
OpDef StringOp(std::string name, std::vector<ArgDef> inputs, ArgDef output,
               std::vector<AttrDef> attrs, std::function<Value(Expansion&)> expand);

// Throws unless `splits` are at least one, do not fall, and stay within [0, count].
void CheckSplitsWithin(Int64s splits, std::int64_t count);

// For valid row splits: the length of the longest row, and a matrix with each entry's row and its
// position in that row.
std::int64_t LongestRow(Int64s splits);
Tensor PositionsInRows(Int64s splits);

// The splits of as many rows as the int64 scalar `rows` says, from the int64 row of each entry.
// Fails the run if those fall or are out of range.
Value SplitsOfRowIds(const Value& rows, const Value& ids);

// A vector of the elements of all of `parts`, which have `dtype`.
Value AllElements(Builder& builder, DType dtype, const Values& parts);

// Kernels see indices and splits as int64. These convert to that, and back to a `dtype` that must
// hold `largest`.
Value Int64(const Value& x);
Value Narrowed(const Value& x, DType dtype, Size largest);

// The entries of `x` along its first axis at `positions`.
Value TakeRows(const Value& x, const Value& positions);

// Sums and products of sizes that come from values. They throw if the result overflows.
std::int64_t CheckedSum(std::int64_t a, std::int64_t b);
std::int64_t CheckedProduct(std::int64_t a, std::int64_t b);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_HOST_KERNELS_H_

#ifndef SLUICE_GRAPH_TENSOR_H_
#define SLUICE_GRAPH_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/literal.h"
#include "sluice/graph/shape.h"

namespace sluice {

namespace internal {
class MemorySpace;
}  // namespace internal

// What a variant scalar refers to, such as a list of tensors. Only ops define these.
class Opaque : public std::enable_shared_from_this<Opaque> {
 public:
  virtual ~Opaque() = default;
};

// How a Tensor stores elements of type T. Strings are views of bytes that the tensor keeps.
template <Element T>
using Stored = std::conditional_t<kDTypeOf<T> == DType::kString, std::string_view, T>;

// An array of values, in row-major order. Copies are cheap and share the values, and reading them
// from several threads is safe. It is in host memory unless it was asked for on a GPU.
//
//   Tensor scalar = 2.5f;
//   Tensor matrix = {{1, 2}, {3, 4}};
//   Tensor words = {"no", "strings"};
//   Tensor rows = Tensor::Ragged({{1, 2, 3}, {}, {4}});
class Tensor {
 public:
  // An empty float32 vector.
  Tensor() = default;

  // A literal has the dtype of its C++ type; a list that mixes types takes the widest. Throws if
  // rows differ in length or strings are mixed with numbers.
  template <ScalarLiteral T>
  Tensor(const T& scalar) : Tensor(FromLiteral(scalar)) {}
  Tensor(std::initializer_list<Literal> list);

  // A copy of `values`: a vector, or a tensor of `shape`, which must have as many elements.
  template <Element T>
  Tensor(const std::vector<T>& values)
      : Tensor(values, {static_cast<std::int64_t>(values.size())}) {}
  template <Element T>
  Tensor(const std::vector<T>& values, const Shape& shape) {
    if constexpr (std::is_same_v<T, Stored<T>> && !std::is_same_v<T, bool>) {
      *this = Borrow(std::span(values), shape).Clone();
    } else {
      const Tensor flat = Uninitialized(kDTypeOf<T>, {static_cast<std::int64_t>(values.size())});
      auto* next = static_cast<Stored<T>*>(flat.data_);
      for (const T& value : values) *next++ = value;
      *this = flat.Reshaped(shape).Clone();
    }
  }

  // Zeros, false or empty strings.
  static Tensor Zeros(DType dtype, const Shape& shape);
  // A tensor to fill through mutable_values(). Strings written there are not copied until Clone();
  // they may be views of the `extra_bytes` that follow the last element.
  static Tensor Uninitialized(DType dtype, const Shape& shape, std::size_t extra_bytes = 0);

  // A ragged tensor, whose rows may differ in length. Its shape is open along its ragged axes,
  // which are axes 1 to `ragged_rank`, or all but the first if that is -1. values() and
  // num_elements() cover all its rows, end to end.
  static Tensor Ragged(std::initializer_list<Literal> rows, int ragged_rank = -1);
  // The ragged tensor whose row i is entries splits[i] up to splits[i + 1] of `values`, which may
  // be ragged too. It shares both. Throws unless `splits` is a vector of integers that starts at 0,
  // never falls, and ends at the number of entries.
  static Tensor FromRowSplits(const Tensor& values, const Tensor& splits);

  // A tensor over the caller's memory, which must outlive it and its copies. Sluice never writes
  // to that memory, and copies the values if it keeps them beyond a call.
  template <typename T, std::size_t kExtent>
  static Tensor Borrow(std::span<T, kExtent> values, const Shape& shape) {
    using Plain = std::remove_const_t<T>;
    static_assert(std::is_same_v<Plain, Stored<Plain>>, "borrow strings as std::string_view");
    return Borrow(kDTypeOf<Plain>, {static_cast<std::int64_t>(values.size())}, values.data())
        .Reshaped(shape);
  }
  static Tensor Borrow(DType dtype, const Shape& shape, const void* data);

  // A variant scalar that keeps `object` alive, as do its clones; and the object of one.
  static Tensor Holding(std::shared_ptr<const Opaque> object);
  const Opaque& opaque() const;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::int64_t num_elements() const { return num_elements_; }
  std::size_t num_bytes() const { return num_elements_ * SizeOf(dtype_); }

  // Whether the elements are in the caller's memory.
  bool is_borrowed() const { return !owner_; }

  // The number of ragged axes: 0 for a dense tensor.
  int ragged_rank() const { return ragged_rank_; }
  // What FromRowSplits() would make this tensor from, with int64 splits. They throw if it is dense.
  const Tensor& row_values() const;
  const Tensor& row_splits() const;
  // The dense tensor under all the ragged axes, which for a dense tensor is itself.
  const Tensor& flat_values() const;
  // This tensor's rows over other row_values(), or other flat_values(), of any dtype. The splits
  // are shared and not read. Throws if this is dense, or `values` has another number of entries.
  Tensor WithRowValues(const Tensor& values) const;
  Tensor WithFlatValues(const Tensor& values) const;

  // The values, valid while this tensor or a copy lives. Throws unless T matches the dtype.
  template <Element T>
  std::span<const Stored<T>> values() const {
    RequireDType(kDTypeOf<T>);
    return {static_cast<const Stored<T>*>(data_), static_cast<std::size_t>(num_elements_)};
  }
  // The values for writing. They are copied first if they are borrowed or shared, so no other
  // tensor changes.
  template <Element T>
  std::span<Stored<T>> mutable_values() {
    RequireDType(kDTypeOf<T>);
    return {static_cast<Stored<T>*>(mutable_data()), static_cast<std::size_t>(num_elements_)};
  }
  // The only value. Throws unless there is exactly one, of type T.
  template <Element T>
  T scalar() const {
    RequireOneElement();
    return T(values<T>()[0]);
  }
  // A flat copy of the values, which owns its strings if T is std::string. Throws as values() does.
  template <Element T>
  std::vector<T> ToVector() const {
    const auto stored = values<T>();
    return std::vector<T>(stored.begin(), stored.end());
  }

  // The untyped elements, valid as long as values() is. Throws if they are on a GPU.
  const void* data() const {
    if (space_ != nullptr) ThrowNotOnHost();
    return data_;
  }
  // The same for writing. They are copied first if they are borrowed or shared.
  void* mutable_data() {
    if (space_ != nullptr) ThrowNotOnHost();
    if (owner_.use_count() != 1) *this = Clone();
    return ragged_rank_ == 0 ? data_ : MutableRows();
  }

  // Where the values are: "CPU:0", or a GPU such as "GPU:0". A tensor on a GPU can be fed, printed
  // and compared, but whatever gives access to its values throws.
  std::string device() const;
  // This tensor if it is in host memory, and otherwise a copy there.
  Tensor ToHost() const { return In(nullptr); }
  // The address of the first element on its device.
  const void* address() const { return data_; }

  // For the library's own use: tensors in `space`, which is null for the host.
  internal::MemorySpace* space() const { return space_; }
  Tensor In(internal::MemorySpace* space) const;
  static Tensor UninitializedIn(internal::MemorySpace* space, DType dtype, const Shape& shape);
  static Tensor BorrowIn(internal::MemorySpace* space, DType dtype, const Shape& shape,
                         const void* address);

  // A tensor in host memory with its own copy of the values, and of the bytes of strings.
  Tensor Clone() const;
  // This tensor if it owns its numbers in host memory, and otherwise a clone: one that is safe to
  // keep.
  Tensor Owned() const;
  // The same values, shared, under a shape with as many elements. Throws if this is ragged.
  Tensor Reshaped(const Shape& shape) const;
  // The values as `dtype`. Floating-point values are rounded; any other loss (0.5 or 300 as an
  // int8, a number as a string) throws.
  Tensor ConvertedTo(DType dtype) const;

  // Whether dtypes, shapes and bits are the same, so NaN equals NaN and 0 differs from -0.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  // What a ragged tensor's `owner_` points to.
  struct Rows;

  static Tensor FromLiteral(const Literal& literal, int ragged_rank = 0);
  // Leaves `extra_bytes` of room after the elements.
  static Tensor Allocate(DType dtype, const Shape& shape, std::size_t extra_bytes);

  // As FromRowSplits(), for int64 splits in host memory that are known to fit.
  static Tensor FromValidSplits(const Tensor& values, const Tensor& splits);

  const Rows& rows() const;
  void* MutableRows();
  void RequireDType(DType dtype) const;
  void RequireOneElement() const;
  [[noreturn]] void ThrowNotOnHost() const;

  DType dtype_ = DType::kFloat32;
  int ragged_rank_ = 0;
  Shape shape_{0};
  std::int64_t num_elements_ = 0;
  void* data_ = nullptr;
  internal::MemorySpace* space_ = nullptr;
  std::shared_ptr<void> owner_;
};

// Prints the values in nested brackets, as in [2 4 7], leaving out the middle of a large tensor.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace sluice

#endif  // SLUICE_GRAPH_TENSOR_H_

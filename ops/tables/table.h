#ifndef SLUICE_OPS_TABLES_TABLE_H_
#define SLUICE_OPS_TABLES_TABLE_H_

#include <cstdint>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// The value of a lookup table's hidden variable. It never changes: a write makes another, which
// shares most of its memory. So tables keep the order and the atomicity that variables have.
//
// Functions throw unless the dtypes and counts of their arguments are the table's.
class Table : public Opaque {
 public:
  struct Kind {
    DType key;
    DType value;
    // The number of elements in a value.
    std::int64_t width;
    bool is_mutable;
  };

  // A variant tensor that holds an empty table, which is initialized only if it is mutable.
  static Tensor Empty(const Kind& kind);
  static const Table& In(const Tensor& variant);

  const Kind& kind() const { return kind_; }
  bool is_initialized() const { return is_initialized_; }
  std::int64_t size() const { return size_; }

  // A matrix with a row for each key. `fallback` is one row, or one for each key. Strings are views
  // of those in the table and in `fallback`.
  virtual Tensor Find(const Tensor& keys, const Tensor& fallback) const = 0;
  // The table with `values` for `keys`, or if that is null, without them.
  virtual Tensor With(const Tensor& keys, const Tensor* values) const = 0;
  // The keys, and the matrix of their values.
  virtual std::vector<Tensor> Export() const = 0;

 protected:
  explicit Table(const Kind& kind) : kind_(kind), is_initialized_(kind.is_mutable) {}

  void Resize(std::int64_t size) {
    size_ = size;
    is_initialized_ = true;
  }

 private:
  Kind kind_;
  bool is_initialized_;
  std::int64_t size_ = 0;
};

}  // namespace sluice::internal

#endif  // SLUICE_OPS_TABLES_TABLE_H_

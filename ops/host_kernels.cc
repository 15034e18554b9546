#include "sluice/ops/host_kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <utility>

#include "sluice/graph/memory_account.h"
#include "sluice/graph/row_splits.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/backprop.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {

namespace {

using internal::InvalidArgument;

// The inputs are a number of rows, and the row of each entry.
Tensors SplitsFromIds(HostInputs in) {
  const auto rows = in[0].scalar<std::int64_t>();
  if (rows < 0) throw InvalidArgument("the number of rows must not be negative: got ", rows);
  const Int64s ids = in[1].values<std::int64_t>();
  if (!std::ranges::is_sorted(ids) || (!ids.empty() && (ids.front() < 0 || ids.back() >= rows))) {
    throw InvalidArgument("row ids must not fall, and must be in [0, ", rows, ")");
  }
  const Fresh<std::int64_t> splits({CheckedSum(rows, 1)});
  for (std::int64_t row = 0, entry = 0; row <= rows; ++row) {
    while (entry < std::ssize(ids) && ids[entry] < row) ++entry;
    splits.values[row] = entry;
  }
  return {splits.tensor};
}

}  // namespace

Tensor StringWriter::ToTensor(const Shape& shape) const {
  Tensor tensor = Tensor::Uninitialized(DType::kString, shape, bytes_.size());
  const std::span<std::string_view> strings = tensor.mutable_values<std::string_view>();
  char* const bytes = static_cast<char*>(tensor.mutable_data()) + tensor.num_bytes();
  std::ranges::copy(bytes_, bytes);
  for (std::size_t i = 0, start = 0; i < strings.size(); start = ends_[i++]) {
    strings[i] = {bytes + start, ends_[i] - start};
  }
  return tensor;
}

// The account sees only tensors, so this asks it for what the writer and its tensor will hold
// together, and gives that back untouched.
void StringWriter::RequireRoom() {
  internal::MemoryAccount::Allocate(2 * tensor_bytes());
  next_check_ = tensor_bytes() + (tensor_bytes() / 4);
}

Tensor RewriteStrings(const Tensor& x, const Rewrite& rewrite) {
  StringWriter out;
  for (const std::string_view text : x.values<std::string_view>()) {
    rewrite(text, out.bytes());
    out.Finish();
  }
  return out.ToTensor(x.shape());
}

Value RewriteStrings(const Value& x, Rewrite rewrite) {
  return x.builder->HostCall({x}, {{DType::kString, x.shape()}},
                             [rewrite = std::move(rewrite)](HostInputs in) -> Tensors {
                               return {RewriteStrings(in[0], rewrite)};
                             })[0];
}

OpDef StringOp(std::string name, std::vector<ArgDef> inputs, ArgDef output,
               std::vector<AttrDef> attrs, std::function<Value(Expansion&)> expand) {
  return {.name = std::move(name),
          .inputs = std::move(inputs),
          .outputs = {std::move(output)},
          .attrs = std::move(attrs),
          .expand = [expand = std::move(expand)](Expansion& op) -> Values { return {expand(op)}; },
          .gradient = ZeroGradient,
          .is_elementwise = true};
}

void CheckSplitsWithin(Int64s splits, std::int64_t count) {
  if (splits.empty()) throw InvalidArgument("row splits must not be empty");
  internal::CheckSplitsDoNotFall(splits);
  if (splits.front() < 0 || splits.back() > count) {
    throw InvalidArgument("row splits from ", splits.front(), " to ", splits.back(),
                          " do not lie within ", count, " values");
  }
}

std::int64_t LongestRow(Int64s splits) {
  std::int64_t longest = 0;
  for (std::size_t i = 1; i < splits.size(); ++i)
    longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

Tensor PositionsInRows(Int64s splits) {
  const Fresh<std::int64_t> positions({splits.back(), 2});
  auto next = positions.values.begin();
  for (std::int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    for (std::int64_t column = 0, length = splits[row + 1] - splits[row]; column < length;
         ++column) {
      *next++ = row;
      *next++ = column;
    }
  }
  return positions.tensor;
}

Value SplitsOfRowIds(const Value& rows, const Value& ids) {
  const Type type{DType::kInt64, {rows.builder->DataDependentSize()}};
  return rows.builder->HostCall({rows, ids}, {type}, SplitsFromIds)[0];
}

Value AllElements(Builder& builder, DType dtype, const Values& parts) {
  std::vector<Piece> pieces;
  Size count = 0;
  for (const Value& part : parts) {
    if (part.count() != 0) pieces.push_back({Reshape(part, {part.count()}), {count}});
    count = Accumulated(count, part.count());
  }
  if (pieces.empty()) return builder.Constant(Tensor::Zeros(dtype, {0}));
  return pieces.size() == 1 ? pieces[0].value : Assemble({count}, pieces);
}

Value Int64(const Value& x) { return Cast(x, DType::kInt64); }

Value Narrowed(const Value& x, DType dtype, Size largest) {
  if (dtype == DType::kInt32) {
    x.builder->Require(LessEqual(largest, std::numeric_limits<std::int32_t>::max()),
                       "{} does not fit in an int32", {largest});
  }
  return Cast(x, dtype);
}

Value TakeRows(const Value& x, const Value& positions) { return GatherAlong(x, positions, 0); }

std::int64_t CheckedSum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw InvalidArgument("the result is too large");
  return sum;
}

std::int64_t CheckedProduct(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw InvalidArgument("the result is too large");
  return product;
}

}  // namespace sluice::ir

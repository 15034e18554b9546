// Checks and conversions that many ops apply to their operands, inputs and attributes.
// Internal to the library. `what` names the argument in errors.
#ifndef SLUICE_OPS_ARGUMENTS_H_
#define SLUICE_OPS_ARGUMENTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sluice/ops/operand.h"
#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

// Throws unless `x` has at least `rank` axes.
void RequireRankAtLeast(const Value& x, int rank, std::string_view what);

// `x` as a scalar. Requires that it has one element, since old files give scalars as vectors.
Value AsScalar(const Value& x, std::string_view what);

// The axis of a tensor of `rank` that the one element of `axis` names.
int AxisFrom(const Value& axis, int rank);
// The axes that the scalar or vector `axes` names, in its order. Throws if one is repeated.
std::vector<int> AxesFrom(const Value& axes, int rank);

// The elements of a scalar or vector that has at most one for each axis that a tensor can have.
Sizes PerAxis(const Value& list, std::string_view what);
// The elements of a vector, which must have `count`.
Sizes ElementsOfVector(const Value& list, std::int64_t count, std::string_view what);
// Requires that each of `sizes` could be the size of a dimension.
Sizes CheckedSizes(Builder& builder, Sizes sizes, std::string_view what);
// The sizes that the tensor `shape` holds, checked.
Sizes ShapeFrom(const Value& shape);

// Requires that the values have one shape, apart from `free_axis` if that is given. In the result
// the sizes are provably equal.
Values WithSameShape(Values values, std::string_view what, int free_axis = -1);
// `x`, with `size` as the size of `axis`. The caller has required that the two are equal.
Value WithSize(const Value& x, int axis, Size size);

// The sizes of axes [begin, end) of `x`.
Sizes SizesBetween(const Value& x, int begin, int end);
// `total + size`, for a sum of any number of sizes. A long sum becomes a single term, since a table
// that held each partial sum in full would grow as the square of their number.
Size Accumulated(Size total, Size size);
// `front` followed by `back`.
Sizes Joined(Sizes front, const Sizes& back);

// Zeros, false or empty strings of the dtype of `like`. They take no memory.
Value ZerosOf(const Value& like, const Sizes& shape = {});

// A size as a scalar of `dtype`.
Value SizeValue(Builder& builder, DType dtype, Size size);

// 0, 1, ... count - 1 along `axis`, in a tensor of `rank` whose other axes have size 1.
Value IotaAlong(Builder& builder, DType dtype, Size count, int axis, int rank);

// `x` with the axis `from` moved to position `to`.
Value MoveAxis(const Value& x, int from, int to);
// The entries of `x` at `indices` along `axis`. Requires that the two agree in their first
// `batch_axes` axes, which come before `axis`.
Value GatherAlong(const Value& x, const Value& indices, int axis, int batch_axes = 0);

// Where the attribute "data_format" puts the channels of a tensor of `rank`, 4 or 5: at axis 1 or
// last. Throws for any other format.
int ChannelAxis(const Expansion& op, int rank);

}  // namespace sluice::ir

namespace sluice::internal {

// The dtype that `x` has on its own, and the one that a literal takes beside another operand.
DType DTypeOf(const Operand& x);
DType DTypeOf(const Operand& x, const Operand& y);
// Throws if a strided slice has more indices than its masks have bits.
void RequireFewIndices(std::int64_t count);

// What the graph knows of the shape of `x`.
const Shape& KnownShape(const Operand& x);

}  // namespace sluice::internal

#endif  // SLUICE_OPS_ARGUMENTS_H_

// Lists of tensors in a program, which the ops on tensor lists, tensor arrays, stacks and optionals
// share. A list is a value: changing one gives another. Internal to the library.
//
// An item shape is an integer vector with -1 for an open size, or the scalar -1 if the rank is open
// too. Indices and lengths are int32.
#ifndef SLUICE_OPS_LIST_VALUES_H_
#define SLUICE_OPS_LIST_VALUES_H_

#include <optional>

#include "sluice/graph/dtype.h"
#include "sluice/graph/shape.h"
#include "sluice/ops/primitives/builder.h"
#include "sluice/ops/primitives/list_type.h"

namespace sluice::ir {

// Throws unless `list` is one.
const ListType& TypeOf(const Value& list);

// `list`, with `type` as what is known of it.
Value Retyped(Value list, ListType type);

Value ItemShape(Builder& builder, const Shape& shape);

// A list of `length` unset items.
Value NewList(DType dtype, const Value& item_shape, const Value& length);
Value EmptyList(Builder& builder, DType dtype);

Value Length(const Value& list);
Value Resized(const Value& list, const Value& length);

// The item at a scalar index, or the stack of those at a vector of them. An unset item reads as
// zeros, for which `item_shape` may be needed.
Value GetItems(const Value& list, const Value& indices, DType dtype, const Value& item_shape);

// The stack of all the items; and the list without its last item, followed by that item.
Value AllItems(const Value& list, DType dtype, const Value& item_shape);
Values Popped(const Value& list, DType dtype, const Value& item_shape);

// The list with an item at a scalar index, or a stack of items at a vector of them.
Value PutItems(const Value& list, const Value& indices, const Value& items, bool grows);
Value Pushed(const Value& list, const Value& item);

// The list with the entries of the first axis of `stack` as its first items.
Value PutStack(const Value& list, const Value& stack, bool grows);

// The items joined along their first axis, and the int64 size of each there, which for unset items
// `counts` gives; and the list with the parts of `whole` that have those sizes as its items.
Values Concatenated(const Value& list, DType dtype, const Value& item_shape, const Value& counts);
Value PutParts(const Value& list, const Value& whole, const Value& counts);

// What gradients need: a list of as many zeros, and the sums of the items of two.
Value ZerosLikeList(const Value& list);
Value AddLists(const Value& a, const Value& b);

}  // namespace sluice::ir

#endif  // SLUICE_OPS_LIST_VALUES_H_

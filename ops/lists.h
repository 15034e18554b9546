// Lists of tensors, in which loops collect their results. A list is a variant scalar that exists
// only within a run. It is a value: a function that changes one gives another, cheaply.
//
// Items have one dtype, and may differ in shape. One that was never set reads as zeros.
#ifndef SLUICE_OPS_LISTS_H_
#define SLUICE_OPS_LISTS_H_

#include <utility>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// A list of `length` unset items, an int32 scalar. Whatever is put in must fit `item_shape`.
Output NewList(const Graph& graph, DType dtype, const Operand& length = 0,
               const Shape& item_shape = Shape::Unknown());

// The entries of the first axis of `x`.
Output ListFromTensor(const Operand& x);

// The number of items, as an int32.
Output ListLength(const Operand& list);

// Reads and replaces an item. An index out of range fails the run.
Output ListGet(const Operand& list, const Operand& index);
Output ListSet(const Operand& list, const Operand& index, const Operand& item);

// Adds an item at the end; and takes one off, giving the shorter list and the item.
Output ListPushBack(const Operand& list, const Operand& item);
std::pair<Output, Output> ListPopBack(const Operand& list);

// The items joined along a new first axis, and along the first axis that they have.
Output ListStack(const Operand& list);
Output ListConcat(const Operand& list);

}  // namespace sluice

#endif  // SLUICE_OPS_LISTS_H_

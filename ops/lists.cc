#include "sluice/ops/lists.h"

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/tensor_list_ops.h"

namespace sluice {
namespace {

using internal::ItemShapeTensor;

const TensorType& TypeOfList(const Operand& list) {
  if (list.output() == nullptr || list.output()->edge().type().held_dtype == DType::kUnknown ||
      list.output()->dtype() != DType::kVariant) {
    throw Node{.name = "list", .op = "TensorList", .location = list.location()}.Blame(
        internal::InvalidArgument("it needs a list whose dtype the graph knows"));
  }
  return list.output()->edge().type();
}

// Adds an op whose operands are the list, `before`, the items' shape and `after`.
Operation Read(std::string_view op, const Operand& list, std::vector<Operand> before = {},
               const std::vector<Operand>& after = {}) {
  const TensorType& type = TypeOfList(list);
  before.insert(before.begin(), list);
  before.emplace_back(ItemShapeTensor(type.shape));
  before.insert(before.end(), after.begin(), after.end());
  return AddOp(op, before, {{"element_dtype", type.held_dtype}});
}

}  // namespace

Output NewList(const Graph& graph, DType dtype, const Operand& length, const Shape& item_shape) {
  const Output shape = Constant(graph, ItemShapeTensor(item_shape), {}, length.location());
  return AddOp("TensorListReserve", {{shape, length.location()}, length},
               {{"element_dtype", dtype}})
      .output();
}

Output ListFromTensor(const Operand& x) {
  const Shape& whole = internal::KnownShape(x);
  const Shape item = whole.rank() > 0 ? Shape(whole.dims().subspan(1)) : Shape::Unknown();
  return AddOp("TensorListFromTensor", {x, ItemShapeTensor(item)}).output();
}

Output ListLength(const Operand& list) { return AddOp("TensorListLength", {list}).output(); }

Output ListGet(const Operand& list, const Operand& index) {
  return Read("TensorListGetItem", list, {index}).output();
}

Output ListSet(const Operand& list, const Operand& index, const Operand& item) {
  return AddOp("TensorListSetItem", {list, index, item},
               {{"element_dtype", TypeOfList(list).held_dtype}})
      .output();
}

Output ListPushBack(const Operand& list, const Operand& item) {
  return AddOp("TensorListPushBack", {list, item}, {{"element_dtype", TypeOfList(list).held_dtype}})
      .output();
}

std::pair<Output, Output> ListPopBack(const Operand& list) {
  const Operation pop = Read("TensorListPopBack", list);
  return {pop.output(0), pop.output(1)};
}

Output ListStack(const Operand& list) { return Read("TensorListStack", list).output(); }

Output ListConcat(const Operand& list) {
  return Read("TensorListConcatV2", list, {}, {std::vector<std::int64_t>()}).output();
}

}  // namespace sluice

// Map over the rows of a ragged tensor.
#include <functional>
#include <vector>

#include "sluice/ops/arithmetic.h"
#include "sluice/ops/body.h"
#include "sluice/ops/composite.h"
#include "sluice/ops/lists.h"
#include "sluice/ops/logic.h"
#include "sluice/ops/math.h"
#include "sluice/ops/ragged.h"
#include "sluice/ops/ragged/rows.h"
#include "sluice/ops/shapes.h"
#include "sluice/ops/slicing.h"

namespace sluice::internal {

Output RaggedMap(const std::function<Output(const Output& row)>& function, const Operand& rows) {
  const Composite op("Map", {rows});
  const Output all = op.Input(rows);
  const Output count = Cast(RowCount(all), DType::kInt32);
  Loop loop(op.graph(), "map_body", rows.location());
  Loop::Value& index = loop.Add({DType::kInt32, {}}, op.Input(0));

  // What each row adds to the result: the lengths along each ragged axis, and then the values.
  std::vector<Output> parts;
  {
    const Scope inside = loop.body().Inside();
    index.next = index.parameter + 1;
    Output result = function(all[index.parameter]);
    const bool is_ragged = KnownRank(result) > 0;
    parts.push_back(ExpandDims(is_ragged ? RowCount(result) : result, 0));
    for (; result.ragged_rank() > 0; result = RowValues(result))
      parts.push_back(RowLengths(result));
    if (is_ragged) parts.push_back(result);
  }
  for (const Output& part : parts) {
    const Output empty = NewList(op.graph(), part.dtype(), count, part.shape());
    Loop::Value& list = loop.Add(empty.edge().type(), empty);
    const Scope inside = loop.body().Inside();
    list.next = ListSet(list.parameter, index.parameter, part);
  }

  const Operation last =
      loop.Finish([&](const std::vector<Output>& values) { return values[0] < count; });
  int list = static_cast<int>(parts.size());
  Output result = ListConcat(last.output(list));
  while (--list > 0) result = Cut(result, SplitsOfLengths(ListConcat(last.output(list))));
  return op.Result(result);
}

}  // namespace sluice::internal

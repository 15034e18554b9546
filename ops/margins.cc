#include "sluice/ops/margins.h"

#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/arguments.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {

std::vector<Margin> MarginsFrom(const Value& matrix, int count, std::string_view what) {
  Builder& builder = *matrix.builder;
  builder.Require(And(Equal(matrix.size(0), count), Equal(matrix.size(1), 2)),
                  internal::Message(what, " must have shape (", count, ", 2), not {}"),
                  {matrix.shape()});
  const Sizes amounts = CheckedSizes(builder, builder.Elements(Reshape(matrix, {count, 2})), what);
  std::vector<Margin> margins;
  for (auto amount = amounts.begin(); amount != amounts.end(); amount += 2) {
    margins.push_back({.before = amount[0], .after = amount[1]});
  }
  return margins;
}

Value Padded(const Value& x, int first_axis, const std::vector<Margin>& margins,
             const Value& filler) {
  Sizes shape = x.shape();
  Sizes starts(x.rank());
  for (int axis = first_axis; const Margin& margin : margins) {
    starts[axis] = margin.before;
    shape[axis] = margin.before + shape[axis] + margin.after;
    ++axis;
  }
  if (shape == x.shape()) return x;

  // Only the borders are filled, so that the inside is written once.
  std::vector<Piece> pieces;
  const auto add_border = [&](int axis, Size start, Size count) {
    if (count == 0) return;
    Sizes corner(x.rank());
    corner[axis] = start;
    pieces.push_back(
        {.value = Narrow(BroadcastTo(filler, shape), axis, 0, count), .starts = corner});
  };
  for (int axis = first_axis; const Margin& margin : margins) {
    add_border(axis, 0, margin.before);
    add_border(axis, margin.before + x.size(axis), margin.after);
    ++axis;
  }
  pieces.push_back({.value = x, .starts = starts});
  return Assemble(shape, pieces);
}

}  // namespace sluice::ir

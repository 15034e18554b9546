#include "sluice/ops/primitives/contractions.h"

#include <algorithm>
#include <vector>

#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"

namespace sluice::ir {
namespace {

// Whether axis `inner` of `view` is dense, and steps along `outer` clear a whole line of it.
bool HasDenseLines(const View& view, int outer, int inner) {
  return (view.shape[inner] == 1 || view.strides[inner] == 1) &&
         (view.shape[outer] == 1 || Less(view.strides[outer], view.shape[inner]) == 0);
}

// `x` widened, in a layout that the matmul primitive takes.
Value AsMatrices(const Value& x) {
  Value matrices = Widen(x);
  View& view = matrices.view;
  const int rows = view.rank() - 2;
  const int columns = rows + 1;
  if (IsDense(view)) {
    view.strides = DenseView(view.buffer, view.dtype, view.shape).strides;
    return matrices;
  }
  const bool forwards = std::ranges::all_of(view.strides, [](Size s) { return s.min() >= 0; });
  for (const auto& [outer, inner] : {std::pair(rows, columns), std::pair(columns, rows)}) {
    if (!forwards || !HasDenseLines(view, outer, inner)) continue;
    view.strides[inner] = 1;
    if (view.shape[outer] == 1) view.strides[outer] = view.shape[inner];
    return matrices;
  }
  return Copy(matrices);
}

Sizes BatchOf(const Value& x) { return {x.shape().begin(), x.shape().end() - 2}; }

Sizes Concatenated(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Value EmitWindowed(Primitive primitive, const Values& operands, const Sizes& positions,
                   Size channels) {
  Values inputs;
  for (const Value& operand : operands) inputs.push_back(Dense(Widen(operand)));
  const Value& x = inputs[0];
  const Sizes shape = Concatenated(Concatenated({x.size(0)}, positions), {channels});
  return Cast(x.builder->Emit(std::move(primitive), inputs, {{x.dtype(), shape}})[0],
              operands[0].dtype());
}

}  // namespace

Value Matmul(const Value& a, const Value& b) {
  const Sizes batch = BroadcastShapes(*a.builder, BatchOf(a), BatchOf(b));
  const Sizes shape = Concatenated(batch, {a.size(-2), b.size(-1)});
  // One matrix on the right makes the whole batch one tall product.
  if (!batch.empty() && Product(BatchOf(b)) == 1) {
    const Size rows = Product(batch) * a.size(-2);
    return Reshape(Matmul(Reshape(a, {rows, a.size(-1)}), Reshape(b, {b.size(-2), b.size(-1)})),
                   shape);
  }
  Values inputs;
  for (const Value& x : {a, b}) {
    inputs.push_back(BroadcastTo(AsMatrices(x), Concatenated(batch, {x.size(-2), x.size(-1)})));
  }
  return Cast(a.builder->Emit(prim::Matmul{}, inputs, {{inputs[0].dtype(), shape}})[0], a.dtype());
}

Value WithChannelForEachFilter(const Value& x, const Sizes& filters) {
  const auto channels = x.size(-1).constant();
  const auto outputs = filters.back().constant();
  if (filters.end()[-2] != 1 || !channels || !outputs || *channels < 2) return x;
  const std::int64_t times = *outputs / *channels;
  if (times < 2 || times > 8 || times * *channels != *outputs) return x;
  Sizes shape = x.shape();
  shape.back() = *outputs;
  return Reshape(BroadcastTo(InsertAxis(x, x.rank()), Concatenated(x.shape(), {times})), shape);
}

Value Convolve(const Value& x, const Value& filters, const std::vector<prim::Slide>& slides,
               const Sizes& positions) {
  return EmitWindowed(prim::Convolution{.slides = slides},
                      {WithChannelForEachFilter(x, filters.shape()), filters}, positions,
                      filters.size(-1));
}

Value Pool(prim::Pooling::Kind kind, const Value& x, const std::vector<prim::Slide>& slides,
           const Sizes& positions) {
  return EmitWindowed(prim::Pooling{kind, slides}, {x}, positions, x.size(-1));
}

}  // namespace sluice::ir

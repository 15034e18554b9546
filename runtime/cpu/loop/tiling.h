// Cuts a Loop's index space into tiles that suit the strides of its inputs and outputs.
#ifndef SLUICE_RUNTIME_CPU_LOOP_TILING_H_
#define SLUICE_RUNTIME_CPU_LOOP_TILING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu {

// A Loop at fixed sizes.
struct BoundLoop {
  std::vector<std::int64_t> shape;
  int row_axes;
  std::span<const ir::prim::Term> terms;
  std::span<const int> stores;
  std::span<const internal::BoundView> inputs;
  std::span<const internal::BoundView> outputs;

  // Views are numbered with the inputs first.
  int view_count() const { return static_cast<int>(inputs.size() + outputs.size()); }
  int output_view(int output) const { return static_cast<int>(inputs.size()) + output; }
  const internal::BoundView& view(int number) const {
    return number < output_view(0) ? inputs[number] : outputs[number - output_view(0)];
  }
  bool IsPerRow(int number) const { return view(number).shape.size() < shape.size(); }
};

// One or more of a Loop's axes, merged.
struct Axis {
  std::int64_t size = 1;
  // In bytes, for each view.
  std::vector<std::int64_t> strides;
  // How much of the axis one tile covers, and as which of its directions, if any.
  std::int64_t step = 1;
  Spread direction = 0;

  std::int64_t tiles() const { return (size + step - 1) / step; }
};

// Tiles come in groups, which are independent of one another. A group is a single tile unless the
// tiling is staged. Then it covers some whole rows, and each of its tiles is a chunk of them.
struct Tiling {
  Axis lines;
  Axis lanes;
  // The direction in which one row follows another.
  Spread row_spread = kByLine;
  bool staged = false;
  // The axes along which tiles follow one another, outermost first.
  std::vector<Axis> group_axes;
  std::vector<Axis> chunk_axes;

  // Tiles at the far edges may be smaller.
  Extent tile() const { return {lines.step, lanes.step}; }
  // Whether `view` starts at the same address in every tile.
  bool IsStationary(int view) const;
};

std::int64_t CountTiles(const std::vector<Axis>& axes);

Tiling ChooseTiling(const BoundLoop& loop);

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_TILING_H_

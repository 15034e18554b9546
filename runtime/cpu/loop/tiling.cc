#include "sluice/runtime/cpu/loop/tiling.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace sluice::cpu {
namespace {

using ir::prim::Term;

// The size of one value in a tile, so that the few that are live at once stay in the L1 cache.
constexpr std::int64_t kTileBytes = 8 << 10;
// Up to this size, keeping a whole row in the L2 cache beats computing its values once a stage.
constexpr std::int64_t kWholeRowBytes = 64 << 10;
// Lines are added up one after another within a tile, so this bounds the rounding error.
constexpr std::int64_t kMaxReducedLines = 128;
// Lines enough to spread the cost of updating the totals, or to use whole cache lines of a
// transposed view.
constexpr std::int64_t kMinLines = 32;
// Steps along an axis are multiples of this, which keeps vectors whole and aligned.
constexpr std::int64_t kGranule = 64;

std::int64_t WidestElement(const BoundLoop& loop) {
  std::size_t widest = sizeof(float);
  for (const Term& term : loop.terms) widest = std::max(widest, SizeOf(term.dtype));
  return static_cast<std::int64_t>(widest);
}

// The elements in a tile.
std::int64_t Capacity(const BoundLoop& loop) {
  const auto maps = std::ranges::count(loop.terms, Term::kMap, &Term::kind);
  // Without arithmetic few values need registers; with a great deal of it, many may.
  const std::int64_t bytes = maps == 0 ? 4 * kTileBytes : maps < 128 ? kTileBytes : kTileBytes / 4;
  return bytes / WidestElement(loop);
}

// The axes in [begin, end) whose size is not 1.
std::vector<Axis> AxesOf(const BoundLoop& loop, int begin, int end) {
  std::vector<Axis> axes;
  for (int i = begin; i < end; ++i) {
    if (loop.shape[i] == 1) continue;
    Axis& axis = axes.emplace_back(loop.shape[i], std::vector<std::int64_t>(loop.view_count()));
    for (int number = 0; number < loop.view_count(); ++number) {
      const internal::BoundView& view = loop.view(number);
      if (i >= std::ssize(view.strides)) continue;
      axis.strides[number] = view.strides[i] * static_cast<std::int64_t>(SizeOf(view.dtype));
    }
  }
  return axes;
}

// The view whose memory order the tiles follow: the largest, and an output if there is a choice.
int Leader(const BoundLoop& loop) {
  int leader = 0;
  double most = 0;
  for (int number = 0; number < loop.view_count(); ++number) {
    const internal::BoundView& view = loop.view(number);
    double elements = 1;
    for (std::size_t i = 0; i < view.shape.size(); ++i) {
      if (view.strides[i] != 0) elements *= static_cast<double>(view.shape[i]);
    }
    if (elements >= most) std::tie(leader, most) = std::pair(number, elements);
  }
  return leader;
}

// How far apart the elements of `view` lie along `axis`. One that repeats counts as farthest.
std::int64_t Distance(const Axis& axis, int view) {
  const std::int64_t stride = std::abs(axis.strides[view]);
  return stride == 0 ? std::numeric_limits<std::int64_t>::max() : stride;
}

// Puts the axes in the leader's memory order, and merges those that every view steps through as
// one.
std::vector<Axis> Simplified(std::vector<Axis> axes, int leader) {
  std::ranges::stable_sort(axes, std::greater(),
                           [&](const Axis& axis) { return Distance(axis, leader); });
  std::vector<Axis> merged;
  for (Axis& axis : axes) {
    const auto continues = [&](auto outer, auto inner) { return outer == inner * axis.size; };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, axis.strides, continues)) {
      axis.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(std::move(axis));
  }
  return merged;
}

// Makes `axis` a direction of the tile, in even steps of at most about `limit`.
void Cut(Axis& axis, Spread direction, std::int64_t limit) {
  axis.direction = direction;
  axis.step = std::max<std::int64_t>(limit, 1);
  if (axis.size <= axis.step) {
    axis.step = std::max<std::int64_t>(axis.size, 1);
  } else if (axis.step >= kGranule) {
    const std::int64_t even = (axis.size + axis.tiles() - 1) / axis.tiles();
    axis.step = (even + kGranule - 1) / kGranule * kGranule;
  }
}

// The axis along which some view lies closer together than it does along the last, if there is one.
Axis* TransposedAxis(std::vector<Axis>& axes) {
  const Axis& last = axes.back();
  for (int view = 0; view < std::ssize(last.strides); ++view) {
    if (last.strides[view] == 0) continue;
    Axis& closest = *std::ranges::min_element(
        axes, std::less(), [&](const Axis& axis) { return Distance(axis, view); });
    if (Distance(closest, view) < Distance(last, view)) return &closest;
  }
  return nullptr;
}

// The innermost of `axes` that has at least `wanted` entries, or else the longest.
Axis& LongAxis(std::span<Axis> axes, std::int64_t wanted) {
  return *std::ranges::max_element(axes.rbegin(), axes.rend(), std::less(),
                                   [&](const Axis& axis) { return std::min(axis.size, wanted); });
}

// Adds axes of size 1 in front until there are `count`.
void Pad(std::vector<Axis>& axes, int count, const BoundLoop& loop) {
  while (std::ssize(axes) < count) {
    axes.insert(axes.begin(), {1, std::vector<std::int64_t>(loop.view_count())});
  }
}

Tiling TileElements(const BoundLoop& loop) {
  std::vector<Axis> axes = Simplified(AxesOf(loop, 0, std::ssize(loop.shape)), Leader(loop));
  Pad(axes, 2, loop);
  const std::int64_t capacity = Capacity(loop);
  Axis& lanes = axes.back();
  Axis* lines = TransposedAxis(axes);
  Cut(lanes, kByLane,
      lines == nullptr ? capacity : capacity / std::clamp<std::int64_t>(lines->size, 1, kMinLines));
  if (lines == nullptr) lines = &LongAxis({axes.data(), &lanes}, 4 * kGranule / lanes.step);
  Cut(*lines, kByLine, capacity / lanes.step);
  return {.lines = *lines, .lanes = lanes, .group_axes = std::move(axes)};
}

Tiling TileRows(const BoundLoop& loop) {
  const int rank = static_cast<int>(loop.shape.size());
  const int leader = Leader(loop);
  std::vector<Axis> kept = Simplified(AxesOf(loop, 0, rank - loop.row_axes), leader);
  std::vector<Axis> row = Simplified(AxesOf(loop, rank - loop.row_axes, rank), leader);
  Pad(kept, 1, loop);
  Pad(row, 1, loop);

  const std::int64_t capacity = Capacity(loop);
  const bool across = Distance(kept.back(), leader) < Distance(row.back(), leader);
  Axis& lanes = across ? kept.back() : row.back();
  Axis& lines = LongAxis(across ? row : kept, kMinLines);
  if (across) {
    // Down many rows, wider tiles read memory in order and let each thread keep to its own rows.
    const std::int64_t room = lines.size > 2 * kMinLines ? 8 * capacity : capacity;
    Cut(lanes, kByLane, room / std::clamp<std::int64_t>(lines.size, 1, kMinLines));
    const std::int64_t fit = std::clamp(2 * capacity / lanes.step, kMinLines / 2, kMaxReducedLines);
    Cut(lines, kByLine, lines.size <= 2 * kMinLines ? lines.size : fit);
  } else {
    const bool whole = lanes.size <= kWholeRowBytes / WidestElement(loop);
    Cut(lanes, kByLane, whole ? lanes.size : capacity);
    Cut(lines, kByLine, capacity / lanes.step);
  }
  return {.lines = lines,
          .lanes = lanes,
          .row_spread = across ? kByLane : kByLine,
          .staged = CountTiles(row) != 1,
          .group_axes = std::move(kept),
          .chunk_axes = std::move(row)};
}

}  // namespace

bool Tiling::IsStationary(int view) const {
  const auto still = [&](const Axis& axis) { return axis.strides[view] == 0; };
  return std::ranges::all_of(group_axes, still) && std::ranges::all_of(chunk_axes, still);
}

std::int64_t CountTiles(const std::vector<Axis>& axes) {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.tiles();
  return count;
}

Tiling ChooseTiling(const BoundLoop& loop) {
  bool has_rows = std::ranges::count(loop.terms, Term::kReduce, &Term::kind) > 0;
  for (int i = 0; i < std::ssize(loop.outputs); ++i) has_rows |= loop.IsPerRow(loop.output_view(i));
  Tiling tiling = has_rows ? TileRows(loop) : TileElements(loop);
  const auto within_tile = [](const Axis& axis) { return axis.tiles() == 1; };
  std::erase_if(tiling.group_axes, within_tile);
  std::erase_if(tiling.chunk_axes, within_tile);
  return tiling;
}

}  // namespace sluice::cpu

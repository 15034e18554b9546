#include "sluice/runtime/cpu/loop/storage.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sluice/runtime/cpu/loop/strided_copy.h"

namespace sluice::cpu {

Operand Storage::Reserve(Base base, Spread spread, std::int64_t size) {
  const Extent extent = ExtentOf(spread);
  const std::int64_t offset = RoundUp(bytes_[base], spread == 0 ? size : kCacheLine);
  bytes_[base] = offset + extent.lines * extent.lanes * size;
  return {.base = base,
          .offset = offset,
          .line_stride = extent.lines > 1 ? extent.lanes * size : 0,
          .lane_stride = extent.lanes > 1 ? size : 0};
}

Operand Storage::Acquire(Spread spread, std::int64_t size) {
  std::vector<Operand>& released = released_[{spread, size}];
  if (released.empty()) return Reserve(kRegisters, spread, size);
  const Operand operand = released.back();
  released.pop_back();
  return operand;
}

void Storage::Release(const Operand& operand, std::int64_t size) {
  if (operand.base == kRegisters) released_[{operand.spread(), size}].push_back(operand);
}

bool Storage::HoldsNumbers(const Operand& operand, DType dtype) const {
  if (operand.base != kConstants) return false;
  const Extent extent = ExtentOf(operand.spread());
  const auto check = [&]<typename T>(T) {
    const auto* first = reinterpret_cast<const T*>(constants() + operand.offset);
    return std::none_of(first, first + extent.lines * extent.lanes,
                        [](T x) { return std::isnan(x); });
  };
  return dtype == DType::kFloat32 ? check(0.F) : dtype == DType::kFloat64 && check(0.);
}

Operand Storage::Locate(const BoundLoop& loop, const Tiling& tiling, int view) {
  const internal::BoundView& bound = loop.view(view);
  const auto size = static_cast<std::int64_t>(SizeOf(bound.dtype));
  Operand operand = {.base = kFirstCursor + static_cast<int>(cursors_.size()),
                     .line_stride = tile_.lines > 1 ? tiling.lines.strides[view] : 0,
                     .lane_stride = tile_.lanes > 1 ? tiling.lanes.strides[view] : 0};
  if (bound.constant == nullptr || bound.dtype == DType::kString || !tiling.IsStationary(view) ||
      std::ranges::count(bound.shape, 0) > 0) {
    cursors_.push_back({view, bound.buffer, bound.offset * size});
    return operand;
  }

  const Spread spread = operand.spread();
  const Operand packed = Reserve(kConstants, spread, size);
  constants_.resize(bytes(kConstants) / kCacheLine);
  std::array<std::byte*, kFirstCursor + 1> bases{};
  bases[kConstants] = reinterpret_cast<std::byte*>(constants_.data());
  bases[kFirstCursor] = static_cast<std::byte*>(const_cast<void*>(bound.constant->data()));
  operand.base = kFirstCursor;
  operand.offset = bound.offset * size;
  const Step copy = CopyStep(packed, operand, spread, size);
  copy.run(copy, bases.data(), ExtentOf(spread));
  return packed;
}

}  // namespace sluice::cpu

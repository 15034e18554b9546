#include "sluice/runtime/cpu/dense/padding.h"

#include <algorithm>
#include <cstring>

#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu::dense {

std::int64_t PaddedElements(const Windows& windows) {
  const auto& [depth, height, width] = windows.axes;
  return windows.batch * depth.reach() * height.reach() * width.reach() * windows.channels;
}

void Pad(const Windows& windows, std::int64_t element_bytes, const std::byte* input,
         std::byte* padded, ThreadPool& pool) {
  const auto& [depth, height, width] = windows.axes;
  const std::int64_t pixel = windows.channels * element_bytes;
  const std::int64_t row_bytes = width.reach() * pixel;
  // The bytes of a padded row that come from the input.
  const Range copied = {std::clamp<std::int64_t>(width.pad * pixel, 0, row_bytes),
                        std::clamp<std::int64_t>((width.pad + width.input) * pixel, 0, row_bytes)};
  const std::int64_t rows = windows.batch * depth.reach() * height.reach();
  const int tasks = TasksFor(static_cast<double>(rows * row_bytes) / 8, pool.threads());

  pool.Run(tasks, [&](int task, int /*thread*/) {
    const Range share = Share(rows, tasks, task);
    for (std::int64_t row = share.begin; row < share.end; ++row) {
      const std::int64_t y = row % height.reach() - height.pad;
      const std::int64_t z = row / height.reach() % depth.reach() - depth.pad;
      const std::int64_t image = row / height.reach() / depth.reach();
      std::byte* to = padded + row * row_bytes;
      if (y < 0 || y >= height.input || z < 0 || z >= depth.input || copied.size() == 0) {
        std::memset(to, 0, row_bytes);
        continue;
      }
      const std::int64_t line = (image * depth.input + z) * height.input + y;
      const std::int64_t from = (line * width.input - width.pad) * pixel + copied.begin;
      std::memset(to, 0, copied.begin);
      std::memcpy(to + copied.begin, input + from, copied.size());
      std::memset(to + copied.end, 0, row_bytes - copied.end);
    }
  });
}

}  // namespace sluice::cpu::dense

#include "sluice/runtime/executor/arena.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/executor/instruction_traits.h"

namespace sluice::executor {
namespace {

constexpr std::size_t kHostAlignment = 64;
constexpr std::size_t kGpuAlignment = 256;
constexpr std::size_t kMaxBytes = std::size_t{1} << 48U;

// Hands out ranges of a block that grows as needed: the smallest gap that fits, or else its end.
class Allocator {
 public:
  std::size_t end() const { return end_; }

  std::size_t Allocate(std::size_t bytes) {
    if (bytes == 0) return 0;
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      Remove(gaps_.find(offset));
      Free(offset + bytes, size - bytes);
      return offset;
    }
    std::size_t offset = end_;
    if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == end_) {
      offset = gaps_.rbegin()->first;
      Remove(std::prev(gaps_.end()));
    }
    end_ = offset + bytes;
    return offset;
  }

  void Free(std::size_t offset, std::size_t bytes) {
    if (bytes == 0) return;
    if (const auto after = gaps_.find(offset + bytes); after != gaps_.end()) bytes += Remove(after);
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      if (--before; before->first + before->second == offset) {
        offset = before->first;
        bytes += Remove(before);
      }
    }
    gaps_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

 private:
  using Gaps = std::map<std::size_t, std::size_t>;

  std::size_t Remove(Gaps::iterator gap) {
    const std::size_t size = gap->second;
    by_size_.erase({size, gap->first});
    gaps_.erase(gap);
    return size;
  }

  std::size_t end_ = 0;
  // The size of each gap by its offset, and the same pairs in order of size.
  Gaps gaps_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
};

}  // namespace

std::vector<int> LastUses(const ir::Program& program) {
  std::vector<int> last_uses(program.buffers.size());
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    for (const ir::View& input : program.instructions[i].inputs) last_uses[input.buffer] = i;
    for (const ir::View& output : program.instructions[i].outputs) last_uses[output.buffer] = i;
  }
  for (const ir::View& result : program.results) last_uses[result.buffer] = -1;
  return last_uses;
}

ArenaPlan::ArenaPlan(const ir::Program& program, const std::vector<int>& last_uses, int begin,
                     int end, int device)
    : program_(&program), alignment_(device == ir::kHost ? kHostAlignment : kGpuAlignment) {
  std::unordered_set<int> live;
  for (int i = begin; i < end; ++i) {
    const ir::Instruction& instruction = program.instructions[i];
    const auto dies = [&](const ir::View& view) {
      return last_uses[view.buffer] == i && live.contains(view.buffer);
    };
    for (const ir::View& output : instruction.outputs) {
      if (OwnsOutputs(instruction) || last_uses[output.buffer] < 0) continue;
      if (program.buffers[output.buffer].device != device) continue;
      if (!live.insert(output.buffer).second) continue;
      const auto donor = std::ranges::find_if(instruction.inputs, [&](const ir::View& input) {
        return dies(input) && CanOverwrite(program, instruction, input.buffer, output);
      });
      if (donor == instruction.inputs.end()) {
        events_.push_back({Event::kAllocate, output.buffer});
      } else {
        events_.push_back({Event::kTakeOver, output.buffer, donor->buffer});
        live.erase(donor->buffer);
      }
    }
    for (const auto* views : {&instruction.inputs, &instruction.outputs}) {
      for (const ir::View& view : *views) {
        if (!dies(view)) continue;
        events_.push_back({Event::kFree, view.buffer});
        live.erase(view.buffer);
      }
    }
  }
}

ArenaLayout ArenaPlan::Layout(const ir::SizeValues& sizes) const {
  Allocator allocator;
  std::unordered_map<int, std::size_t> offsets;
  for (const Event& event : events_) {
    const ir::Buffer& buffer = program_->buffers[event.buffer];
    const auto count = static_cast<std::size_t>(sizes(buffer.count));
    if (count > kMaxBytes || allocator.end() > kMaxBytes) {
      throw internal::Failure(ErrorCode::kResourceExhausted, "out of memory: the run needs ", count,
                              " ", buffer.dtype, " values at once");
    }
    const std::size_t bytes = (count * SizeOf(buffer.dtype) + alignment_ - 1) & ~(alignment_ - 1);
    if (event.kind == Event::kFree) {
      allocator.Free(offsets.at(event.buffer), bytes);
    } else {
      const bool is_new = event.kind == Event::kAllocate;
      offsets.emplace(event.buffer, is_new ? allocator.Allocate(bytes) : offsets.at(event.donor));
    }
  }
  return {{offsets.begin(), offsets.end()}, allocator.end()};
}

}  // namespace sluice::executor

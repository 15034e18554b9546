#ifndef SLUICE_RUNTIME_EXECUTOR_ARENA_H_
#define SLUICE_RUNTIME_EXECUTOR_ARENA_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/program.h"

namespace sluice::executor {

// Where the temporary buffers of some instructions lie in one block of memory.
struct ArenaLayout {
  // Each buffer's number and offset. Offsets, and the total, are multiples of 64, and on a GPU of
  // 256.
  std::vector<std::pair<int, std::size_t>> offsets;
  std::size_t bytes = 0;
};

// By buffer, the index of the last instruction that uses it, or -1 if it is a result.
std::vector<int> LastUses(const ir::Program& program);

// The order in which the temporary buffers of instructions [begin, end) on one device come and go.
// That does not depend on sizes, so it is worked out once.
class ArenaPlan {
 public:
  ArenaPlan(const ir::Program& program, const std::vector<int>& last_uses, int begin, int end,
            int device);

  // Buffers that are not in use at the same time share memory, and an instruction writes, if it
  // can, over an input that it is the last to need. Throws if the total is beyond any machine.
  ArenaLayout Layout(const ir::SizeValues& sizes) const;

 private:
  struct Event {
    enum Kind : std::uint8_t { kAllocate, kTakeOver, kFree };
    Kind kind;
    int buffer;
    // The buffer whose memory is taken over.
    int donor = -1;
  };

  const ir::Program* program_;
  std::size_t alignment_;
  std::vector<Event> events_;
};

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_ARENA_H_

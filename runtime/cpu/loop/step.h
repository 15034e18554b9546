// The form in which a Loop runs: a list of steps, each of which works on one tile.
//
// A tile is a rectangle of the Loop's elements, `lines` high and `lanes` wide. Vector instructions
// run along a line.
#ifndef SLUICE_RUNTIME_CPU_LOOP_STEP_H_
#define SLUICE_RUNTIME_CPU_LOOP_STEP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace sluice::cpu {

struct Extent {
  std::int64_t lines = 1;
  std::int64_t lanes = 1;
};

// The directions in which a value varies within a tile. It is computed only along those.
using Spread = unsigned;
inline constexpr Spread kByLane = 1;
inline constexpr Spread kByLine = 2;

// The addresses that operands are relative to, indexed by Base.
using Bases = std::byte* const*;

enum Base : std::uint8_t {
  kRegisters,   // Values that last for one tile.
  kConstants,   // Constant inputs that are the same in every tile.
  kRowValues,   // Values for each row that last from one stage to the next.
  kTotals,      // The running state of reductions.
  kSubtotals,   // The kTotals of a task that did part of the rows' length.
  kFirstCursor  // From here on, where the current tile starts in each input and output.
};

// Where a value's elements are. Distances are in bytes, and a stride of 0 repeats.
struct Operand {
  int base = kRegisters;
  std::int64_t offset = 0;
  std::int64_t line_stride = 0;
  std::int64_t lane_stride = 0;

  Spread spread() const {
    return (line_stride != 0 ? kByLine : 0) | (lane_stride != 0 ? kByLane : 0);
  }
  template <typename T = std::byte>
  T* Line(Bases bases, std::int64_t line) const {
    return reinterpret_cast<T*>(bases[base] + offset + line * line_stride);
  }
};

struct Step;
using StepFunction = void (*)(const Step& step, Bases bases, Extent extent);

// Computes `count` adjacent elements from as many of each operand. The result may be in the very
// place of an operand.
using LineFunction = void (*)(void* result, const void* a, const void* b, const void* c,
                              std::int64_t count);

// Runs a Chain on a tile of at least one line. `ports` are the places of its ports.
using ChainFunction = void (*)(const Operand* ports, Bases bases, std::int64_t lines,
                               std::int64_t lanes);

struct Step {
  StepFunction run;
  Spread spread;
  // Whether the lines of every operand follow one another, so that they can be run as one.
  bool flat = false;
  // The result, and then the arguments.
  std::array<Operand, 4> operands;
  LineFunction line_function = nullptr;
  std::shared_ptr<const ChainFunction> chain;
  std::vector<Operand> ports;
};

using Steps = std::vector<Step>;

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_STEP_H_

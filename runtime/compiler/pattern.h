#ifndef SLUICE_RUNTIME_COMPILER_PATTERN_H_
#define SLUICE_RUNTIME_COMPILER_PATTERN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"
#include "sluice/ops/primitives/builder.h"
#include "sluice/runtime/compiler/prune.h"

namespace sluice::compiler {

// The values that a run starts from: a subgraph's feeds and then its variables, with null for a
// variable that has no value.
using Arguments = std::span<const Tensor* const>;

// What a plan assumes of its arguments: their devices, dtypes and ranks, the sizes that the graph
// fixes, and of each open size only whether it is 0, 1 or more. Open sizes of different arguments
// that were equal share a symbol, since that is what lets work on them fuse. It also has
// the values of the first few feeds that are bool scalars, so that a flag such as "training" costs
// neither a branch nor any fusion.
class Pattern {
 public:
  // The pattern that `arguments` have. Throws if a feed does not suit the tensor that it is for.
  Pattern(const Subgraph& subgraph, Arguments arguments);

  // Whether `arguments` have this pattern. If they do, `symbols` holds the values of its symbols.
  bool Match(Arguments arguments, std::vector<std::int64_t>& symbols) const;

  // The type of each argument that has a value. The symbols are the first of the empty `table`.
  std::vector<std::optional<ir::Type>> Types(ir::SizeTable& table) const;

  // Takes argument `position` to be `value`, so that a plan can fold it. Match() does not check
  // that.
  void Fix(std::size_t position, const Tensor& value) { slots_[position].fixed = value; }
  const std::optional<Tensor>& fixed(std::size_t position) const { return slots_[position].fixed; }

  // The memory that each argument is in.
  std::vector<const internal::MemorySpace*> Spaces() const;

 private:
  struct Slot {
    DType dtype = DType::kUnknown;
    const internal::MemorySpace* space = nullptr;
    // A size, or the complement (~) of a symbol's number.
    std::vector<std::int64_t> dims;
    std::optional<Tensor> fixed;
    // Whether it is a flag, whose value Match() does check.
    bool is_flag = false;
  };

  std::vector<Slot> slots_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_PATTERN_H_

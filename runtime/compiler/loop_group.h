#ifndef SLUICE_RUNTIME_COMPILER_LOOP_GROUP_H_
#define SLUICE_RUNTIME_COMPILER_LOOP_GROUP_H_

#include <vector>

#include "sluice/ops/primitives/program.h"

namespace sluice::compiler {

// The Maps and Reduces that will become one Loop. It grows backwards, from the last of them, and
// keeps every view in the shape of the whole loop.
class LoopGroup {
 public:
  // The instructions must outlive the group.
  explicit LoopGroup(const ir::Instruction& last);

  int size() const { return static_cast<int>(members_.size()); }

  // How the member added `member`th, from 0, sees its input `input`.
  const ir::View& InputOf(int member, int input) const { return members_[member].inputs[input]; }

  struct Candidate {
    const ir::Instruction& instruction;
    // How the members see its output.
    ir::View use;
    // Whether something outside the group needs its output too.
    bool is_stored;
    // Whether it continues the work on the result of a Reduce.
    bool follows_reduce;
  };
  // Adds the candidate if the loop can compute its output at just the indices where it is used,
  // without repeating work, and returns whether it did.
  bool TryAdd(const Candidate& candidate);

  ir::Instruction Emit() const;

 private:
  struct Member {
    const ir::Instruction* instruction;
    std::vector<ir::View> inputs;
    ir::View output;
    // Whether the output has one value for each row.
    bool per_row;
    bool is_stored;
  };

  // Makes what was the whole loop one value for each row, of a new row of shape `row`.
  void AddRow(const ir::Sizes& row);

  ir::Sizes shape_;
  int row_axes_ = 0;
  std::vector<Member> members_;
};

}  // namespace sluice::compiler

#endif  // SLUICE_RUNTIME_COMPILER_LOOP_GROUP_H_

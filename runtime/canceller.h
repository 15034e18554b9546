// Ends a run early, as its options say.
#ifndef SLUICE_RUNTIME_CANCELLER_H_
#define SLUICE_RUNTIME_CANCELLER_H_

#include <span>

#include "sluice/runtime/compiler/expand.h"
#include "sluice/runtime/executor/observer.h"
#include "sluice/runtime/session.h"

namespace sluice::internal {

class Canceller final : public executor::Observer {
 public:
  // Throws if the run should not even start. Both must outlive it.
  Canceller(const RunOptions& options, const compiler::Module& module);

  void StartSegment(const executor::Segment& /*segment*/,
                    const executor::Binding& /*binding*/) override {}
  void StartStep() override {}
  void EndStep(std::span<const ir::Instruction> instructions, const ir::SizeValues& sizes) override;

 private:
  void Check() const;

  const RunOptions* options_;
  // The top-level instructions from the first that may overwrite a variable on.
  const ir::Instruction* committed_begin_;
  const ir::Instruction* committed_end_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_CANCELLER_H_

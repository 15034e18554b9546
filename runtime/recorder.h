#ifndef SLUICE_RUNTIME_RECORDER_H_
#define SLUICE_RUNTIME_RECORDER_H_

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sluice/graph/view/profile.h"
#include "sluice/runtime/executor/frame.h"
#include "sluice/runtime/executor/observer.h"
#include "sluice/runtime/plan_cache.h"
#include "sluice/runtime/plan_description.h"

namespace sluice::internal {

// Times the steps of one thread's runs, and adds them to a Profile.
class Recorder final : private executor::Observer {
 public:
  // The recorder of this thread's runs, if any.
  static inline thread_local Recorder* current = nullptr;

  // `profile` must outlive the recorder.
  explicit Recorder(Profile& profile) : profile_(&profile) {}

  // Runs `frame`, which is one of `compiled`. `canceller`, if there is one, is told of each step's
  // end.
  void Run(const PlanCache& plans, const std::shared_ptr<const CompiledPlan>& compiled,
           executor::Frame& frame, executor::Observer* canceller);

 private:
  using Clock = std::chrono::steady_clock;

  struct KnownPlan {
    StepNumbers steps;
    std::map<const executor::Segment*, std::size_t> arena_bytes;
  };
  struct OpenStep {
    Clock::time_point start;
    // The time in its bodies' steps, and in recording them.
    Clock::duration nested{};
  };

  void StartSegment(const executor::Segment& segment, const executor::Binding& binding) override;
  void StartStep() override;
  void EndStep(std::span<const ir::Instruction> instructions, const ir::SizeValues& sizes) override;
  void AddSpan(int step, Clock::time_point start, Clock::time_point end);

  Profile* profile_;
  Clock::time_point start_ = Clock::now();
  std::map<std::weak_ptr<const CompiledPlan>, KnownPlan, std::owner_less<>> plans_;
  // Null between runs.
  KnownPlan* running_ = nullptr;
  executor::Observer* canceller_ = nullptr;
  std::vector<OpenStep> open_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_RECORDER_H_

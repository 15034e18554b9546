#ifndef SLUICE_RUNTIME_EXECUTOR_BATCH_H_
#define SLUICE_RUNTIME_EXECUTOR_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sluice/runtime/device.h"

namespace sluice::executor {

// Consecutive instructions of one GPU, at fixed sizes. They are queued together and waited for
// once, so between batches nothing is in flight, and any memory may be reused or freed.
struct Batch {
  // A kernel or, if that is null, a copy between the host and the GPU through staging memory.
  struct Step {
    std::unique_ptr<internal::Kernel> kernel;
    bool is_upload = false;
    int from = 0;
    int to = 0;
    std::size_t bytes = 0;
    std::size_t staging_offset = 0;
  };

  void AddCopy(int from, int to, std::size_t bytes, bool is_upload);

  internal::Device* device = nullptr;
  int device_number = 0;
  // How many instructions it stands for. Those with nothing to do have no step.
  int instructions = 0;
  std::vector<Step> steps;
  // The GPU's buffers that the steps touch.
  std::vector<int> buffers;
  std::size_t staging_bytes = 0;
};

// Runs the batches of one Frame. A batch that comes again with the same addresses is recorded, and
// from then on costs one launch.
class Launcher {
 public:
  // `position` tells the batch's place in the program from that of others.
  void Run(const std::shared_ptr<const Batch>& batch, int position, internal::Memory memory);

 private:
  struct Launch {
    std::shared_ptr<const Batch> batch;
    std::vector<void*> addresses;
    // That of the GPU's memory.
    std::uint64_t generation = 0;
    std::unique_ptr<internal::Recording> recording;
    int attempts = 0;
  };
  struct Lane {
    std::unique_ptr<internal::Stream> stream;
    std::shared_ptr<void> staging;
    std::size_t staging_bytes = 0;
    // By position, the most recent first.
    std::unordered_map<int, std::vector<Launch>> launches;
  };

  Lane& LaneFor(const Batch& batch);
  // The earlier launch of `batch` at `addresses_`. If there is none, it adds one and gives null.
  Launch* Recall(std::vector<Launch>& launches, const std::shared_ptr<const Batch>& batch) const;

  // By device number.
  std::unordered_map<int, Lane> lanes_;
  std::vector<void*> addresses_;
};

}  // namespace sluice::executor

#endif  // SLUICE_RUNTIME_EXECUTOR_BATCH_H_

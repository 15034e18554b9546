#include "sluice/runtime/executor/batch.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "sluice/graph/error.h"
#include "sluice/graph/memory_space.h"

namespace sluice::executor {
namespace {

// Enough for a few batch sizes, or for the two sets of tensors that a loop alternates between.
constexpr std::size_t kLaunchesKept = 8;
constexpr int kMostAttempts = 3;
constexpr std::size_t kLeastStagingBytes = 4096;

void Queue(const Batch& batch, const internal::Memory& memory, std::byte* staging) {
  for (const Batch::Step& step : batch.steps) {
    if (step.kernel) {
      step.kernel->Run(memory);
    } else if (step.is_upload) {
      memory.stream->Upload(memory.buffers[step.to], staging + step.staging_offset, step.bytes);
    } else {
      memory.stream->Download(staging + step.staging_offset, memory.buffers[step.from], step.bytes);
    }
  }
}

// Another thread can spoil a recording. A fault of the work itself shows again when it is queued.
std::unique_ptr<internal::Recording> TryToRecord(internal::Stream& stream,
                                                 const std::function<void()>& queue) try {
  return stream.Record(queue);
} catch (const Error&) {
  return nullptr;
}

}  // namespace

void Batch::AddCopy(int from, int to, std::size_t bytes, bool is_upload) {
  constexpr std::size_t kAlignment = 256;
  if (bytes == 0) return;
  steps.push_back({nullptr, is_upload, from, to, bytes, staging_bytes});
  staging_bytes += (bytes + kAlignment - 1) & ~(kAlignment - 1);
}

void Launcher::Run(const std::shared_ptr<const Batch>& batch, int position,
                   internal::Memory memory) {
  Lane& lane = LaneFor(*batch);
  auto* const staging = static_cast<std::byte*>(lane.staging.get());
  memory.stream = lane.stream.get();
  addresses_ = {staging, memory.scratch};
  for (const int buffer : batch->buffers) addresses_.push_back(memory.buffers[buffer]);
  Launch* const launch = Recall(lane.launches[position], batch);

  for (const Batch::Step& step : batch->steps) {
    if (!step.is_upload) continue;
    std::memcpy(staging + step.staging_offset, memory.buffers[step.from], step.bytes);
  }
  const auto queue = [&] { Queue(*batch, memory, staging); };
  const auto replay = [&] {
    if (!launch->recording && launch->attempts < kMostAttempts) {
      ++launch->attempts;
      launch->recording = TryToRecord(*lane.stream, std::cref(queue));
    }
    launch->recording ? launch->recording->Replay() : queue();
  };
  launch != nullptr ? lane.stream->Run(std::cref(replay)) : lane.stream->Run(std::cref(queue));
  for (const Batch::Step& step : batch->steps) {
    if (step.kernel || step.is_upload) continue;
    std::memcpy(memory.buffers[step.to], staging + step.staging_offset, step.bytes);
  }
}

Launcher::Lane& Launcher::LaneFor(const Batch& batch) {
  Lane& lane = lanes_[batch.device_number];
  if (!lane.stream) lane.stream = batch.device->NewStream();
  if (lane.staging_bytes < batch.staging_bytes) {
    // Pinning memory is slow, so sizes that creep up must not do it every time.
    const std::size_t bytes =
        std::max({batch.staging_bytes, lane.staging_bytes / 2 * 3, kLeastStagingBytes});
    lane.staging = lane.stream->AllocateStaging(bytes);
    lane.staging_bytes = bytes;
  }
  return lane;
}

Launcher::Launch* Launcher::Recall(std::vector<Launch>& launches,
                                   const std::shared_ptr<const Batch>& batch) const {
  const std::uint64_t generation = batch->device->space()->generation();
  std::erase_if(launches, [&](const Launch& launch) { return launch.generation != generation; });
  const auto found = std::ranges::find_if(launches, [&](const Launch& launch) {
    return launch.batch == batch && launch.addresses == addresses_;
  });
  if (found != launches.end()) {
    std::rotate(launches.begin(), found, found + 1);
    return &launches.front();
  }
  if (launches.size() == kLaunchesKept) launches.pop_back();
  launches.insert(launches.begin(), {batch, addresses_, generation});
  return nullptr;
}

}  // namespace sluice::executor

// Writes a checkpoint and the files that go with it, all or nothing. Internal to the library.
#ifndef SLUICE_GRAPH_FORMATS_CHECKPOINT_WRITER_H_
#define SLUICE_GRAPH_FORMATS_CHECKPOINT_WRITER_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal {

// Where a checkpoint has a tensor: a name, and a slice as Checkpoint::Read() takes it.
struct CheckpointKey {
  std::string name;
  std::string slice;

  // The shape of the slice, which must not be empty. Throws if it is malformed.
  Shape SliceShape() const;

  friend auto operator<=>(const CheckpointKey&, const CheckpointKey&) = default;
};

// Everything is staged before anything is replaced, so a writer that fails to stage, or is
// destroyed before Commit(), changes nothing. Writers to one folder take turns, also across
// processes.
class CheckpointWriter {
 public:
  using Add = std::function<void(const CheckpointKey& key, const Tensor& tensor)>;

  // Creates the folder if need be.
  explicit CheckpointWriter(const std::filesystem::path& prefix);
  CheckpointWriter(const CheckpointWriter&) = delete;
  CheckpointWriter& operator=(const CheckpointWriter&) = delete;
  ~CheckpointWriter();

  // Stages the tensors that `produce` adds, each straight from its own memory. Call it once.
  void StageTensors(const std::function<void(const Add&)>& produce);
  // Stages a file that is replaced after the checkpoint.
  void StageFile(const std::filesystem::path& path, std::string_view bytes);
  // Makes the checkpoint its folder's latest, in a file staged after those so far. Of the listed
  // checkpoints whose names differ from its own only in their step, Commit() will keep the last
  // `keep`, or all if that is 0.
  void StageAsLatest(int keep);

  // At every moment of this, the prefix has a whole checkpoint if it had one before.
  void Commit();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// Writes one checkpoint with all the tensors and slices of the V2 checkpoints `parts`.
void MergeCheckpoints(const std::vector<std::filesystem::path>& parts,
                      const std::filesystem::path& prefix);

// Removes the files of a V2 checkpoint, as far as it can.
void RemoveCheckpoint(const std::filesystem::path& prefix);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_CHECKPOINT_WRITER_H_

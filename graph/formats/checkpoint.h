// TensorFlow's checkpoints, as named tensors. A Saver moves them to and from a Session. See
// docs/saving.md.
#ifndef SLUICE_GRAPH_FORMATS_CHECKPOINT_H_
#define SLUICE_GRAPH_FORMATS_CHECKPOINT_H_

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/shape.h"
#include "sluice/graph/tensor.h"

namespace sluice {

// A checkpoint that is open for reading. It reads values only when asked, and verifies their
// checksums. Copies share the open files, and all methods are safe to call from several threads.
class Checkpoint {
 public:
  // What the index says of a stored tensor. Read() gives its values.
  struct Entry {
    std::string name;
    DType dtype;
    Shape shape;
  };

  // `path` is a prefix such as "run/model-100", any of that checkpoint's files, or a folder, which
  // stands for its latest checkpoint, its only one, or a SavedModel's. Throws if there is none, or
  // its index is damaged.
  explicit Checkpoint(const std::filesystem::path& path);

  // Whether `path` is the prefix, the index or a data file of a checkpoint.
  static bool IsAt(const std::filesystem::path& path);

  const std::filesystem::path& prefix() const;
  // In order of name. A partitioned variable is one entry.
  std::vector<Entry> entries() const;
  // The entry of that name. In a checkpoint of TensorFlow 2's objects, the path of a variable, such
  // as "layer/kernel", or its own name, if no other has it, also finds its entry.
  std::optional<Entry> Find(std::string_view name) const;

  // The tensor that Find() finds. `slice` picks a part of it, as TensorFlow writes that: the whole
  // shape, then a start and a length or "-" for each axis, as in "10 4 5,5:-". Throws if there is
  // no such tensor or it is damaged.
  Tensor Read(std::string_view name, std::string_view slice = {}) const;
  // Throws where Read() would, without keeping the values.
  void Verify(std::string_view name, std::string_view slice = {}) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

// Writes a V2 checkpoint, creating its folder if need be. If this throws, or the process is killed,
// a checkpoint that was at `prefix` is whole: the old one or the new.
void SaveCheckpoint(const std::map<std::string, Tensor>& tensors,
                    const std::filesystem::path& prefix);

// The prefix of the checkpoint that a Saver last saved in `folder`, if any is there. The folder may
// have been moved since.
std::optional<std::filesystem::path> LatestCheckpoint(const std::filesystem::path& folder);

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_CHECKPOINT_H_

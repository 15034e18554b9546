#include "sluice/graph/formats/checkpoint_writer.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/bundle.h"
#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/checkpoint_folder.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/file_system.h"
#include "sluice/graph/formats/sorted_table.h"
#include "sluice/graph/formats/tensor_files.h"
#include "sluice/graph/formats/tensor_slice.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace internal {
namespace {

namespace fs = std::filesystem;

// The index, before the number of shards is chosen.
class Index {
 public:
  // The new entry for the bytes of `tensor`.
  proto::BundleEntryProto& Add(const CheckpointKey& key, const Tensor& tensor) {
    if (key.name.empty() || key.name.starts_with('\0'))
      throw InvalidArgument("a tensor needs a name");
    if (tensor.ragged_rank() > 0 || !kTensorTypes.contains(tensor.dtype())) {
      throw InvalidArgument("'", key.name, "' is not a dense tensor of numbers, bools or strings");
    }
    if (key.slice.empty()) return Claim(key.name, key);

    const TensorSlice slice = TensorSlice::FromSpec(key.slice);
    const auto [found, is_first] = entries_.try_emplace(key.name);
    proto::BundleEntryProto& whole = found->second;
    if (is_first) {
      whole.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
      EncodeShape(slice.whole(), *whole.mutable_shape());
    }
    if (slice.shape() != tensor.shape() || DecodeShape(whole.shape()) != slice.whole() ||
        static_cast<DType>(whole.dtype()) != tensor.dtype() ||
        (!is_first && whole.slices().empty())) {
      throw InvalidArgument("a ", tensor.dtype(), " tensor of shape ", tensor.shape(),
                            " cannot be slice '", key.slice, "' of '", key.name, "'");
    }
    slice.Encode(*whole.add_slices());
    return Claim(slice.Key(key.name), key);
  }

  void Write(int shards, const Sink& sink) const {
    proto::BundleHeaderProto header;
    header.set_num_shards(shards);
    header.mutable_version()->set_producer(kBundleVersion);
    std::map<std::string, std::string> table = {{"", header.SerializeAsString()}};
    for (const auto& [key, entry] : entries_) table.emplace(key, entry.SerializeAsString());
    WriteSortedTable(table, sink);
  }

 private:
  proto::BundleEntryProto& Claim(const std::string& stored, const CheckpointKey& key) {
    const auto [entry, is_new] = entries_.try_emplace(stored);
    if (!is_new) throw InvalidArgument("two tensors would be saved as '", key.name, "'");
    return entry->second;
  }

  std::map<std::string, proto::BundleEntryProto> entries_;
};

// 0 if there is no checkpoint that can be read.
int ShardsInUse(const fs::path& prefix) {
  try {
    proto::BundleHeaderProto header;
    return header.ParseFromString(SortedTable(IndexPath(prefix)).Get("")) ? header.num_shards() : 0;
  } catch (const Error&) {
    return 0;
  }
}

void Remove(const fs::path& path) { FileSystem::Current().Unlink(path); }

}  // namespace

// An index and a data file cannot be replaced in one step, but the name of a data file has the
// number of shards. So where the usual name is in use, the data go under the name for two shards,
// the index is switched to those, and a link and a second switch bring the usual name back.
struct CheckpointWriter::State {
  // Failing here leaves the new checkpoint whole under the other name, so it is no failure.
  void ReturnToOneShard() {
    const fs::path usual = ShardPath(prefix, 0, 1);
    if (FileSystem::Current().Link(ShardPath(prefix, 0, shards), usual) != 0) return;
    try {
      WriteFile(IndexPath(prefix), [&](const Sink& sink) { index.Write(1, sink); });
    } catch (const Error&) {
      return;
    }
    Remove(ShardPath(prefix, 0, shards));
  }

  fs::path prefix;
  Descriptor folder_lock;
  int shards = 1;
  Index index;
  // In the order they are committed: the data, the index, and the others.
  std::deque<StagedFile> files;
  std::vector<fs::path> expired;
};

Shape CheckpointKey::SliceShape() const { return TensorSlice::FromSpec(slice).shape(); }

CheckpointWriter::CheckpointWriter(const fs::path& prefix) : state_(std::make_unique<State>()) {
  if (!prefix.has_filename() || prefix.filename() == "." || prefix.filename() == "..") {
    throw InvalidArgument("cannot save to '", prefix.string(),
                          "': a checkpoint needs a name in its folder, as in '",
                          (prefix / "model").string(), "'");
  }
  state_->prefix = prefix;
  state_->folder_lock = LockFolder(prefix.parent_path());
  state_->shards = ShardsInUse(prefix) == 1 ? 2 : 1;
}

CheckpointWriter::~CheckpointWriter() = default;

void CheckpointWriter::StageTensors(const std::function<void(const Add&)>& produce) {
  State& state = *state_;
  state.files.emplace_back(ShardPath(state.prefix, 0, state.shards), [&](const Sink& sink) {
    std::int64_t offset = 0;
    produce([&](const CheckpointKey& key, const Tensor& tensor) {
      proto::BundleEntryProto& entry = state.index.Add(key, tensor);
      entry.set_offset(offset);
      WriteBundled(tensor, sink, entry);
      offset += entry.size();
    });
  });
  state.files.emplace_back(IndexPath(state.prefix),
                           [&](const Sink& sink) { state.index.Write(state.shards, sink); });
}

void CheckpointWriter::StageFile(const fs::path& path, std::string_view bytes) {
  state_->files.emplace_back(path, [&](const Sink& sink) { sink(bytes); });
}

void CheckpointWriter::StageAsLatest(int keep) {
  const fs::path folder = state_->prefix.parent_path();
  const std::string own = state_->prefix.filename();
  std::vector<std::string> names = ListedCheckpoints(folder);
  std::erase(names, own);
  names.push_back(own);

  std::vector<std::string> kept;
  int in_series = 0;
  for (const std::string& name : names | std::views::reverse) {
    const bool is_in_series = WithoutStep(name) && WithoutStep(name) == WithoutStep(own);
    if (is_in_series && keep > 0 && ++in_series > keep) {
      state_->expired.push_back(folder / name);
    } else {
      kept.push_back(name);
    }
  }
  std::ranges::reverse(kept);
  StageFile(folder / kCheckpointList, CheckpointListText(kept));
}

void CheckpointWriter::Commit() {
  State& state = *state_;
  for (StagedFile& file : state.files) file.Sync();
  for (StagedFile& file : state.files) file.Commit();

  for (const fs::path& path : DataPaths(state.prefix)) {
    if (path.filename() != ShardPath(state.prefix, 0, state.shards).filename()) Remove(path);
  }
  if (state.shards != 1) state.ReturnToOneShard();
  std::ranges::for_each(state.expired, RemoveCheckpoint);
}

void MergeCheckpoints(const std::vector<fs::path>& parts, const fs::path& prefix) {
  CheckpointWriter writer(prefix);
  writer.StageTensors([&](const CheckpointWriter::Add& add) {
    for (const fs::path& part : parts) {
      const std::unique_ptr<TensorFiles> files = OpenBundle(part);
      for (const auto& [name, stored] : files->tensors()) {
        if (stored.slices.empty()) add({name}, files->Read(name, stored.dtype, stored.shape));
        for (const TensorSlice& slice : stored.slices) {
          add({name, slice.Spec()}, files->Read(slice.Key(name), stored.dtype, slice.shape()));
        }
      }
    }
  });
  writer.Commit();
}

void RemoveCheckpoint(const fs::path& prefix) {
  Remove(IndexPath(prefix));
  std::ranges::for_each(DataPaths(prefix), Remove);
  Remove(prefix.native() + ".meta");
}

}  // namespace internal

void SaveCheckpoint(const std::map<std::string, Tensor>& tensors,
                    const std::filesystem::path& prefix) {
  internal::CheckpointWriter writer(prefix);
  writer.StageTensors([&](const auto& add) {
    for (const auto& [name, tensor] : tensors) add({name}, tensor);
  });
  writer.Commit();
}

}  // namespace sluice

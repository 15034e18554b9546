#include "sluice/graph/formats/checkpoint.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sluice/graph/formats/bundle.h"
#include "sluice/graph/formats/checkpoint_folder.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/tensor_files.h"
#include "sluice/graph/message.h"
#include "sluice/graph/nearest_name.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using internal::Failure;
using internal::TensorFiles;
using internal::TensorSlice;

constexpr std::string_view kObjectGraph = "_CHECKPOINTABLE_OBJECT_GRAPH";
constexpr std::string_view kVariableAttribute = "/.ATTRIBUTES/VARIABLE_VALUE";

// The part of a stored tensor that a read asks for, and the stored pieces that make it up.
struct Selection {
  struct Piece {
    std::string key;
    TensorSlice slice;
  };

  Selection(const std::string& name, const TensorFiles::Stored& stored, std::string_view spec)
      : dtype(stored.dtype),
        wanted(spec.empty() ? TensorSlice(stored.shape) : TensorSlice::FromSpec(spec)) {
    if (wanted.whole() != stored.shape) {
      throw internal::InvalidArgument("it has shape ", stored.shape, ", not ", wanted.whole());
    }
    if (stored.slices.empty()) pieces.push_back({name, TensorSlice(stored.shape)});
    for (const TensorSlice& slice : stored.slices) {
      if (slice.Overlap(wanted) > 0) pieces.push_back({slice.Key(name), slice});
    }
    std::int64_t missing = wanted.shape().num_elements();
    for (const Piece& piece : pieces) {
      if (missing >= 0) missing -= piece.slice.Overlap(wanted);
    }
    if (missing != 0) throw Failure(ErrorCode::kDataLoss, "its slices leave gaps or overlap");
  }

  Tensor Read(const TensorFiles& files) const {
    if (pieces.size() == 1 && pieces[0].slice.shape() == wanted.shape()) {
      return files.Read(pieces[0].key, dtype, wanted.shape());
    }
    // A damaged index must not get as far as allocating what it claims.
    Verify(files);
    Tensor result = Tensor::Zeros(dtype, wanted.shape());
    std::vector<Tensor> strings;
    for (const auto& [key, slice] : pieces) {
      const Tensor values = files.Read(key, dtype, slice.shape());
      slice.CopyOverlap(values, wanted, result);
      if (dtype == DType::kString) strings.push_back(values);
    }
    return result.Owned();
  }

  void Verify(const TensorFiles& files) const {
    for (const auto& [key, slice] : pieces) files.Verify(key, dtype, slice.shape());
  }

  DType dtype;
  TensorSlice wanted;
  std::vector<Piece> pieces;
};

}  // namespace

struct Checkpoint::State {
  // The key of each variable of an object-based checkpoint, by its own name; empty if several have
  // that name.
  void ReadVariableNames() {
    const auto stored = files->tensors().find(kObjectGraph);
    if (stored == files->tensors().end() || stored->second.dtype != DType::kString) return;
    proto::TrackableObjectGraph objects;
    if (!objects.ParseFromString(
            Selection(stored->first, stored->second, "").Read(*files).scalar<std::string>()))
      return;
    for (const auto& object : objects.nodes()) {
      for (const auto& attribute : object.attributes()) {
        const auto [entry, is_new] =
            keys.emplace(attribute.full_name(), attribute.checkpoint_key());
        if (!is_new) entry->second.clear();
      }
    }
  }

  auto Find(std::string_view name) const {
    const auto& tensors = files->tensors();
    auto found = tensors.find(name);
    if (found == tensors.end()) found = tensors.find(absl::StrCat(name, kVariableAttribute));
    if (const auto key = keys.find(name); found == tensors.end() && key != keys.end())
      found = tensors.find(key->second);
    return found;
  }

  // Runs `use` on the selection, and names the tensor in its errors.
  void Select(std::string_view name, std::string_view slice,
              const std::function<void(const Selection&)>& use) const {
    internal::NamingPath(absl::StrCat("read '", name, "' from"), prefix, [&] {
      const auto found = Find(name);
      if (found != files->tensors().end())
        return use(Selection(found->first, found->second, slice));
      const auto names = files->tensors() | std::views::keys;
      const auto nearest =
          internal::NearestName(name, std::vector<std::string_view>(names.begin(), names.end()));
      throw Failure(ErrorCode::kNotFound, "it has no such tensor",
                    nearest ? absl::StrCat("; did you mean '", *nearest, "'?") : "");
    });
  }

  fs::path prefix;
  std::unique_ptr<TensorFiles> files;
  std::map<std::string, std::string, std::less<>> keys;
};

Checkpoint::Checkpoint(const fs::path& path) {
  auto state = std::make_shared<State>();
  const fs::path& prefix = state->prefix = internal::FindCheckpoint(path);
  internal::NamingPath("read the checkpoint", prefix, [&] {
    state->files = internal::IsFile(internal::IndexPath(prefix))
                       ? internal::OpenBundle(prefix)
                       : internal::OpenSliceTables(internal::SliceTablePaths(prefix));
    state->ReadVariableNames();
  });
  state_ = std::move(state);
}

bool Checkpoint::IsAt(const fs::path& path) {
  return path.extension() != ".meta" && internal::PrefixOf(path).has_value();
}

const fs::path& Checkpoint::prefix() const { return state_->prefix; }

std::vector<Checkpoint::Entry> Checkpoint::entries() const {
  std::vector<Entry> entries;
  for (const auto& [name, stored] : state_->files->tensors())
    entries.push_back({name, stored.dtype, stored.shape});
  return entries;
}

std::optional<Checkpoint::Entry> Checkpoint::Find(std::string_view name) const {
  const auto found = state_->Find(name);
  if (found == state_->files->tensors().end()) return std::nullopt;
  return Entry{found->first, found->second.dtype, found->second.shape};
}

Tensor Checkpoint::Read(std::string_view name, std::string_view slice) const {
  Tensor tensor;
  state_->Select(name, slice,
                 [&](const Selection& selection) { tensor = selection.Read(*state_->files); });
  return tensor;
}

void Checkpoint::Verify(std::string_view name, std::string_view slice) const {
  state_->Select(name, slice,
                 [&](const Selection& selection) { selection.Verify(*state_->files); });
}

}  // namespace sluice

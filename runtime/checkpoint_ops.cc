// The ops with which TensorFlow's graphs save and restore themselves. A Saver needs none of them.
// They are here, and not with the other ops, because they depend on what the Session allows.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/checkpoint_writer.h"
#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/message.h"
#include "sluice/ops/registration.h"
#include "sluice/runtime/compiler/region.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using internal::InvalidArgument;
using ir::Expansion;
using ir::Values;
using Inputs = std::span<const Tensor>;
using Tensors = std::vector<Tensor>;

constexpr const char* kNoGradient = "it works on files";

// Throws unless the node may write the checkpoint at a prefix.
std::function<void(const fs::path&)> WriteGuard(const Expansion& op) {
  return [is_loaded = op.node().location.line() == 0,
          allowed = dynamic_cast<compiler::Region&>(op.environment()).request().writable_paths](
             const fs::path& prefix) {
    // Each of these may be a link.
    const auto is_allowed = [&](const char* suffix) {
      return internal::IsWithin(allowed, prefix.native() + suffix);
    };
    const auto suffixes = {".index", ".data-00000-of-00001", ".data-00000-of-00002"};
    const bool has_nul = absl::StrContains(prefix.native(), '\0');
    if (!is_loaded || (!has_nul && std::ranges::all_of(suffixes, is_allowed))) return;
    throw internal::Failure(ErrorCode::kPermissionDenied, "a loaded graph may not write '",
                            prefix.string(),
                            "'; allow its folder with SessionOptions::writable_paths, or with "
                            "--allow-write on the command line");
  };
}

// The keys that inputs 1 and 2 give, of which there must be `count`.
std::vector<internal::CheckpointKey> Keys(Inputs in, std::size_t count) {
  const auto names = in[1].values<std::string_view>();
  const auto slices = in[2].values<std::string_view>();
  if (names.size() != count || slices.size() != count) {
    throw InvalidArgument("it has ", count, " tensors, but ", names.size(), " names and ",
                          slices.size(), " slices");
  }
  std::vector<internal::CheckpointKey> keys;
  for (std::size_t i = 0; i < count; ++i)
    keys.push_back({std::string(names[i]), std::string(slices[i])});
  return keys;
}

// Whoever may read a checkpoint's index may read its data.
using Reader = std::function<std::string(std::string_view)>;
Checkpoint Open(const Reader& read, std::string_view prefix) {
  const std::string index = absl::StrCat(prefix, ".index");
  read(index);
  return Checkpoint(index);
}

// A plan depends on the ranks in the file, and each number that it asks for takes a probe. So they
// go as the digits of as few numbers as possible.
std::vector<int> StoredRanks(const Expansion& op, std::size_t count) {
  constexpr int kBits = 6;
  constexpr std::size_t kPerNumber = 10;
  const auto numbers = static_cast<std::int64_t>((count + kPerNumber - 1) / kPerNumber);
  const auto pack = [=, read = op.environment().FileReader()](Inputs in) -> Tensors {
    const Checkpoint checkpoint = Open(read, in[0].scalar<std::string_view>());
    std::vector<std::int64_t> packed(numbers);
    for (std::size_t i = 0; const internal::CheckpointKey& key : Keys(in, count)) {
      const auto entry = checkpoint.Find(key.name);
      packed[i / kPerNumber] |= std::int64_t{entry ? entry->shape.rank() : 0}
                                << (i % kPerNumber * kBits);
      ++i;
    }
    return {Tensor(packed)};
  };
  const std::vector<std::int64_t> packed = op.builder().KnownElements(
      op.builder().HostCall(op.inputs(), {{DType::kInt64, {numbers}}}, pack)[0]);
  std::vector<int> ranks;
  for (std::size_t i = 0; i < count; ++i)
    ranks.push_back(packed[i / kPerNumber] >> (i % kPerNumber * kBits) & ((1 << kBits) - 1));
  return ranks;
}

Values ExpandRestore(Expansion& op) {
  const auto& dtypes = op.attr<std::vector<DType>>("dtypes");
  std::vector<ir::Type> types;
  for (const int rank : StoredRanks(op, dtypes.size())) {
    ir::Type& type = types.emplace_back(ir::Type{dtypes[types.size()]});
    for (int axis = 0; axis < rank; ++axis) type.shape.push_back(op.builder().DataDependentSize());
  }
  return op.builder().HostCall(
      op.inputs(), types, [dtypes, read = op.environment().FileReader()](Inputs in) {
        const Checkpoint checkpoint = Open(read, in[0].scalar<std::string_view>());
        Tensors tensors;
        for (const auto& [name, slice] : Keys(in, dtypes.size())) {
          const DType wanted = dtypes[tensors.size()];
          const DType stored = tensors.emplace_back(checkpoint.Read(name, slice)).dtype();
          if (stored != wanted)
            throw InvalidArgument("'", name, "' is ", stored, " in the checkpoint, not ", wanted);
        }
        return tensors;
      });
}

Values ExpandSave(Expansion& op) {
  return op.builder().HostCall(op.inputs(), {}, [guard = WriteGuard(op)](Inputs in) -> Tensors {
    const fs::path prefix = in[0].scalar<std::string_view>();
    const Inputs tensors = in.subspan(3);
    guard(prefix);
    internal::CheckpointWriter writer(prefix);
    writer.StageTensors([&](const auto& add) {
      for (std::size_t i = 0; const auto& key : Keys(in, tensors.size())) add(key, tensors[i++]);
    });
    writer.Commit();
    return {};
  });
}

Values ExpandMerge(Expansion& op) {
  const auto merge = [guard = WriteGuard(op),
                      removes_folders = op.attr<bool>("delete_old_dirs")](Inputs in) -> Tensors {
    const auto names = in[0].values<std::string_view>();
    const std::vector<fs::path> parts(names.begin(), names.end());
    const fs::path prefix = in[1].scalar<std::string_view>();
    std::ranges::for_each(parts, guard);
    guard(prefix);
    internal::MergeCheckpoints(parts, prefix);
    for (const fs::path& part : parts) {
      std::error_code ignored;
      if (fs::equivalent(part.native() + ".index", prefix.native() + ".index", ignored)) continue;
      internal::RemoveCheckpoint(part);
      // This removes only a folder that is empty.
      if (removes_folders && !fs::is_symlink(part.parent_path(), ignored))
        fs::remove(part.parent_path(), ignored);
    }
    return {};
  };
  return op.builder().HostCall(op.inputs(), {}, merge);
}

Values ExpandShardedFilename(Expansion& op) {
  return op.builder().HostCall(op.inputs(), {{DType::kString, {}}}, [](Inputs in) -> Tensors {
    return {Tensor(absl::StrFormat("%s-%05d-of-%05d", in[0].scalar<std::string_view>(),
                                   in[1].scalar<int>(), in[2].scalar<int>()))};
  });
}

void InferNothing(Node& /*node*/) {}

const internal::Registration kOps({
    {.name = "RestoreV2",
     .inputs = {"prefix: string", "tensor_names: string", "shape_and_slices: string"},
     .outputs = {"tensors: list dtypes"},
     .expand = ExpandRestore,
     .infer = InferNothing,
     .no_gradient = kNoGradient},
    {.name = "SaveV2",
     .inputs = {"prefix: string", "tensor_names: string", "shape_and_slices: string",
                "tensors: list dtypes"},
     .expand = ExpandSave,
     .infer = InferNothing,
     .has_effect = true,
     .no_gradient = kNoGradient},
    {.name = "MergeV2Checkpoints",
     .inputs = {"checkpoint_prefixes: string", "destination_prefix: string"},
     .attrs = {{"delete_old_dirs", true}},
     .expand = ExpandMerge,
     .infer = InferNothing,
     .has_effect = true,
     .no_gradient = kNoGradient},
    {.name = "ShardedFilename",
     .inputs = {"basename: string", "shard: int32", "num_shards: int32"},
     .outputs = {"filename: string"},
     .expand = ExpandShardedFilename,
     .no_gradient = kNoGradient},
});

}  // namespace
}  // namespace sluice

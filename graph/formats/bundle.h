// The layout of a V2 checkpoint: an index, which is a table, and data files of tensors end to end.
#ifndef SLUICE_GRAPH_FORMATS_BUNDLE_H_
#define SLUICE_GRAPH_FORMATS_BUNDLE_H_

#include <filesystem>

#include "sluice/graph/formats/file.h"
#include "sluice/graph/tensor.h"
#include "sluice/proto/checkpoint.pb.h"

namespace sluice::internal {

// The version of the format that TensorFlow has always written.
inline constexpr int kBundleVersion = 1;

std::filesystem::path IndexPath(const std::filesystem::path& prefix);
std::filesystem::path ShardPath(const std::filesystem::path& prefix, int shard, int shards);

// Writes a tensor's bytes, and gives `entry` its dtype, shape, size and checksum.
void WriteBundled(const Tensor& tensor, const Sink& sink, proto::BundleEntryProto& entry);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_BUNDLE_H_

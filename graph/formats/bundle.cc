#include "sluice/graph/formats/bundle.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_format.h"
#include "google/protobuf/io/coded_stream.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/formats/bool_bytes.h"
#include "sluice/graph/formats/masked_crc.h"
#include "sluice/graph/formats/sorted_table.h"
#include "sluice/graph/formats/tensor_files.h"
#include "sluice/graph/message.h"
#include "sluice/graph/visit_dtype.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;
using proto::BundleEntryProto;

static_assert(std::endian::native == std::endian::little);

// Small enough to stay in the cache between its transfer and its checksum.
constexpr std::size_t kChunkSize = 1 << 19;
constexpr std::size_t kLongestVarint = 10;

template <typename T>
std::string_view BytesOf(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

class Checksum {
 public:
  void Add(std::string_view bytes) { crc_ = absl::ExtendCrc32c(crc_, bytes); }

  // The length of a string counts as a number of fixed width, not as the varint in the file.
  void AddLength(std::uint64_t length) {
    Add(BytesOf(length).substr(0, length > std::numeric_limits<std::uint32_t>::max() ? 8 : 4));
  }

  std::uint32_t masked() const { return Masked(crc_); }

 private:
  absl::crc32c_t crc_{0};
};

Error Damaged(std::string_view how) {
  return Failure(ErrorCode::kDataLoss, "it is damaged: ", how);
}

void RequireChecksum(const Checksum& checksum, std::uint32_t stored) {
  if (checksum.masked() != stored) throw Damaged("its bytes do not match their checksum");
}

// Reads an entry's bytes to `memory`, or if that is null only verifies them.
void ReadNumbers(const SeekableFile& file, const BundleEntryProto& entry, char* memory) {
  const std::size_t size = entry.size();
  std::string scratch(memory == nullptr ? std::min(size, kChunkSize) : 0, '\0');
  Checksum checksum;
  for (std::size_t done = 0; done < size; done += kChunkSize) {
    const std::span chunk(memory == nullptr ? scratch.data() : memory + done,
                          std::min(size - done, kChunkSize));
    file.Read(entry.offset() + done, chunk);
    checksum.Add({chunk.data(), chunk.size()});
  }
  RequireChecksum(checksum, entry.crc32c());
}

// Strings are all their lengths as varints, a checksum of those, and then all their bytes.
Tensor ReadStrings(const SeekableFile& file, const BundleEntryProto& entry, const Shape& shape) {
  Tensor tensor = Tensor::Uninitialized(DType::kString, shape, entry.size());
  char* const bytes = static_cast<char*>(tensor.mutable_data()) + tensor.num_bytes();
  file.Read(entry.offset(), {bytes, static_cast<std::size_t>(entry.size())});
  std::string_view rest(bytes, entry.size());

  Checksum checksum;
  std::vector<std::uint64_t> lengths(tensor.num_elements());
  for (std::uint64_t& length : lengths) {
    CodedInputStream in(reinterpret_cast<const std::uint8_t*>(rest.data()),
                        static_cast<int>(std::min(rest.size(), kLongestVarint)));
    if (!in.ReadVarint64(&length)) throw Damaged("the length of a string is cut off");
    rest.remove_prefix(in.CurrentPosition());
    checksum.AddLength(length);
  }
  checksum.Add(rest);
  RequireChecksum(checksum, entry.crc32c());

  const auto take = [&](std::uint64_t length) {
    if (length > rest.size()) throw Damaged("a string is cut off");
    return std::exchange(rest, rest.substr(length)).substr(0, length);
  };
  take(sizeof(std::uint32_t));
  std::ranges::transform(lengths, tensor.mutable_values<std::string_view>().begin(), take);
  return tensor;
}

class Bundle final : public TensorFiles {
 public:
  explicit Bundle(fs::path prefix) : prefix_(std::move(prefix)) {
    const SortedTable index(IndexPath(prefix_));
    if (!header_.ParseFromString(index.Get(""))) throw Damaged("its index has no header");
    if (header_.endianness() != 0 || header_.version().min_consumer() > kBundleVersion) {
      throw Failure(ErrorCode::kUnimplemented, "it is big-endian, or of a later version");
    }
    index.ForEach([&](std::string_view key, std::string_view value) {
      if (key.empty()) return;
      BundleEntryProto& entry = entries_[std::string(key)];
      if (!entry.ParseFromString(value)) throw Damaged("its index has a malformed entry");
      if (key.starts_with('\0')) return;
      Stored stored{static_cast<DType>(entry.dtype()), DecodeShape(entry.shape())};
      for (const auto& slice : entry.slices()) stored.slices.emplace_back(stored.shape, slice);
      Add(std::string(key), stored);
    });
  }

  Tensor Read(const std::string& key, DType dtype, const Shape& shape) const override {
    const BundleEntryProto& entry = Entry(key, dtype, shape);
    const auto file = ShardOf(entry);
    if (dtype == DType::kString) return ReadStrings(*file, entry, shape);
    Tensor tensor = Tensor::Uninitialized(dtype, shape);
    ReadNumbers(*file, entry, static_cast<char*>(tensor.mutable_data()));
    NormalizeBools(tensor);
    return tensor;
  }

  void Verify(const std::string& key, DType dtype, const Shape& shape) const override {
    if (dtype == DType::kString) return TensorFiles::Verify(key, dtype, shape);
    const BundleEntryProto& entry = Entry(key, dtype, shape);
    ReadNumbers(*ShardOf(entry), entry, nullptr);
  }

 private:
  // The entry is checked before memory is allocated for it.
  const BundleEntryProto& Entry(const std::string& key, DType dtype, const Shape& shape) const {
    if (!kTensorTypes.contains(dtype)) ThrowNoTensorType(dtype);
    const auto found = entries_.find(key);
    if (found == entries_.end()) throw Damaged("a slice is missing");
    const BundleEntryProto& entry = found->second;
    const std::int64_t count = shape.num_elements();
    const auto width = static_cast<std::int64_t>(SizeOf(dtype));
    const bool fits = dtype == DType::kString
                          ? count <= entry.size()
                          : entry.size() % width == 0 && entry.size() / width == count;
    if (!fits || static_cast<DType>(entry.dtype()) != dtype) {
      throw Damaged("its size does not suit its dtype and shape");
    }
    return entry;
  }

  // The last file stays open, so a save that replaces it meanwhile does not disturb the reader.
  std::shared_ptr<const SeekableFile> ShardOf(const BundleEntryProto& entry) const {
    const fs::path path = ShardPath(prefix_, entry.shard_id(), header_.num_shards());
    const std::scoped_lock lock(mutex_);
    if (shard_ == nullptr || shard_id_ != entry.shard_id()) {
      shard_ = std::make_shared<const SeekableFile>(path);
      shard_id_ = entry.shard_id();
    }
    if (entry.offset() < 0 ||
        entry.size() > static_cast<std::int64_t>(shard_->size()) - entry.offset()) {
      throw Failure(ErrorCode::kDataLoss, "'", path.string(), "' is truncated");
    }
    return shard_;
  }

  fs::path prefix_;
  proto::BundleHeaderProto header_;
  std::map<std::string, BundleEntryProto> entries_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const SeekableFile> shard_;
  mutable int shard_id_ = 0;
};

}  // namespace

fs::path IndexPath(const fs::path& prefix) { return prefix.native() + ".index"; }

fs::path ShardPath(const fs::path& prefix, int shard, int shards) {
  return absl::StrFormat("%s.data-%05d-of-%05d", prefix.native(), shard, shards);
}

void WriteBundled(const Tensor& tensor, const Sink& sink, BundleEntryProto& entry) {
  entry.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *entry.mutable_shape());
  Checksum checksum;
  const auto emit = [&](std::string_view bytes) {
    sink(bytes);
    entry.set_size(entry.size() + std::ssize(bytes));
  };
  const auto emit_summed = [&](std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += kChunkSize) {
      checksum.Add(bytes.substr(done, kChunkSize));
      emit(bytes.substr(done, kChunkSize));
    }
  };
  if (tensor.dtype() == DType::kString) {
    for (const std::string_view text : tensor.values<std::string_view>()) {
      std::array<std::uint8_t, kLongestVarint> varint{};
      const std::uint8_t* end = CodedOutputStream::WriteVarint64ToArray(text.size(), varint.data());
      emit(BytesOf(varint).substr(0, end - varint.data()));
      checksum.AddLength(text.size());
    }
    emit_summed(BytesOf(checksum.masked()));
    std::ranges::for_each(tensor.values<std::string_view>(), emit_summed);
  } else {
    emit_summed({static_cast<const char*>(tensor.data()), tensor.num_bytes()});
  }
  entry.set_crc32c(checksum.masked());
}

std::unique_ptr<TensorFiles> OpenBundle(const fs::path& prefix) {
  return std::make_unique<Bundle>(prefix);
}

}  // namespace sluice::internal

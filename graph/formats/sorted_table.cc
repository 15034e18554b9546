#include "sluice/graph/formats/sorted_table.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/options.h"
#include "leveldb/table.h"
#include "leveldb/table_builder.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

using leveldb::Slice;
using leveldb::Status;

std::string_view View(const Slice& slice) { return {slice.data(), slice.size()}; }

class StringFile final : public leveldb::WritableFile {
 public:
  Status Append(const Slice& data) override {
    bytes += View(data);
    return {};
  }
  Status Close() override { return {}; }
  Status Flush() override { return {}; }
  Status Sync() override { return {}; }

  std::string bytes;
};

}  // namespace

class SortedTable::Reader final : public leveldb::RandomAccessFile {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path), file_(path) {
    leveldb::Options options;
    options.paranoid_checks = true;
    leveldb::Table* table = nullptr;
    Checked([&] { return leveldb::Table::Open(options, this, file_.size(), &table); });
    table_.reset(table);
  }

  Status Read(std::uint64_t offset, std::size_t count, Slice* result,
              char* scratch) const override {
    // LevelDB adds a trailer to a block's size, and does not notice if that wraps round.
    constexpr std::size_t kTrailerSize = 5;
    if (count < kTrailerSize || offset > file_.size() || count > file_.size() - offset) {
      return Status::Corruption("a block lies outside the file");
    }
    try {
      file_.Read(offset, {scratch, count});
    } catch (const Error& error) {
      return Status::IOError(error.what());
    }
    *result = {scratch, count};
    return {};
  }

  // Calls `visit` on the entries from `first` on, until it returns false.
  void Scan(std::string_view first,
            const std::function<bool(std::string_view, std::string_view)>& visit) const {
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    const std::unique_ptr<leveldb::Iterator> entry(table_->NewIterator(options));
    Checked([&] {
      entry->Seek({first.data(), first.size()});
      while (entry->Valid() && entry->status().ok() &&
             visit(View(entry->key()), View(entry->value()))) {
        entry->Next();
      }
      return entry->status();
    });
  }

  Error Damaged(std::string_view how) const {
    return Failure(ErrorCode::kDataLoss, "'", path_.string(), "' is truncated or damaged (", how,
                   ")");
  }

 private:
  void Checked(const std::function<Status()>& action) const {
    try {
      if (const Status status = action(); !status.ok()) throw Damaged(status.ToString());
    } catch (const std::bad_alloc&) {
      throw Damaged("a block is larger than memory");
    }
  }

  std::filesystem::path path_;
  SeekableFile file_;
  std::unique_ptr<leveldb::Table> table_;
};

SortedTable::SortedTable(const std::filesystem::path& path)
    : reader_(std::make_unique<Reader>(path)) {}

SortedTable::~SortedTable() = default;

void SortedTable::ForEach(
    const std::function<void(std::string_view, std::string_view)>& visit) const {
  reader_->Scan("", [&](std::string_view key, std::string_view value) {
    visit(key, value);
    return true;
  });
}

std::string SortedTable::Get(std::string_view key) const {
  std::optional<std::string> found;
  reader_->Scan(key, [&](std::string_view nearest, std::string_view value) {
    if (nearest == key) found = value;
    return false;
  });
  if (!found) throw reader_->Damaged("an entry is missing");
  return *std::move(found);
}

bool SortedTable::IsAt(const std::filesystem::path& path) {
  constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
  if (!IsFile(path)) return false;
  const SeekableFile file(path);
  std::string end(std::min<std::uint64_t>(kMagic.size(), file.size()), '\0');
  file.Read(file.size() - end.size(), end);
  return end == kMagic;
}

void WriteSortedTable(const std::map<std::string, std::string>& entries, const Sink& sink) {
  leveldb::Options options;
  // TensorFlow may be built without Snappy.
  options.compression = leveldb::kNoCompression;
  StringFile file;
  leveldb::TableBuilder builder(options, &file);
  for (const auto& [key, value] : entries) builder.Add(key, value);
  if (const Status status = builder.Finish(); !status.ok()) {
    throw Failure(ErrorCode::kInternal, status.ToString());
  }
  sink(file.bytes);
}

}  // namespace sluice::internal

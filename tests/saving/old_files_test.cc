// Files that other versions wrote.

#include <catch2/catch_test_macros.hpp>
#include <complex>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/table.h"
#include "leveldb/table_builder.h"
#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// tests/tensorflow/write_models.cc wrote these with the first version that could. They never
// change.
const fs::path kFirstVersion = "tests/saving/files/first_version";

TEST_CASE("the first version's files still load, and give what TensorFlow computes from them") {
  const std::vector<Feed> feeds = {{"x", {{1.F, -2.F}, {0.5F, 3.F}}}};
  for (const char* path : {"run", "export", "frozen.pb"}) {
    CAPTURE(path);
    testing::CheckClose(Model(kFirstVersion / path).session().Run("y", feeds),
                        {{0.9547106F, -0.6791413F}, {-0.9613455F, 0.6560009F}});
  }
  const Model model(kFirstVersion / "run");
  CHECK(model.session().Run("words") == Tensor{"two", "", "words"});
  CHECK(model.session().Run("number") == Tensor(std::complex<double>(1, 2)));
  for (int step = 0; step < 3; ++step) model.session().Run("train", feeds);
  testing::CheckClose(model.session().Run(model.graph().CollectedOutputs("losses").at(0), feeds),
                      0.212716F);
}

// LevelDB itself compresses the copy. `edit` may change the entry of each tensor.
void CopyWithSnappy(const std::string& from, const std::string& to,
                    const std::function<void(std::string&)>& edit = nullptr) {
  const leveldb::Options options;
  leveldb::RandomAccessFile* input = nullptr;
  leveldb::WritableFile* output = nullptr;
  leveldb::Table* table = nullptr;
  REQUIRE(options.env->NewRandomAccessFile(from, &input).ok());
  const std::unique_ptr<leveldb::RandomAccessFile> input_owner(input);
  REQUIRE(options.env->NewWritableFile(to, &output).ok());
  const std::unique_ptr<leveldb::WritableFile> output_owner(output);
  REQUIRE(leveldb::Table::Open(options, input, fs::file_size(from), &table).ok());
  const std::unique_ptr<leveldb::Table> table_owner(table);

  leveldb::TableBuilder builder(options, output);
  const std::unique_ptr<leveldb::Iterator> entry(table->NewIterator({}));
  for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
    std::string value = entry->value().ToString();
    if (edit && !entry->key().empty()) edit(value);
    builder.Add(entry->key(), value);
  }
  REQUIRE(builder.Finish().ok());
}

TEST_CASE("an index may be compressed, as early TensorFlow's were") {
  const testing::ScratchFolder folder;
  std::map<std::string, Tensor> tensors;
  for (int i = 0; i < 500; ++i) tensors[std::to_string(i) + "/a/name/that/compresses/well"] = i;
  SaveCheckpoint(tensors, folder / "model");
  fs::rename(folder / "model.index", folder / "plain");
  CopyWithSnappy(folder / "plain", folder / "model.index");
  CHECK(fs::file_size(folder / "model.index") < fs::file_size(folder / "plain") * 3 / 4);

  const Checkpoint checkpoint(folder / "model");
  for (const auto& [name, tensor] : tensors) CHECK(checkpoint.Read(name) == tensor);
}

TEST_CASE("a variant in a checkpoint is listed, but not read") {
  const testing::ScratchFolder folder;
  SaveCheckpoint({{"list", 1.0}}, folder / "model");
  fs::rename(folder / "model.index", folder / "plain");
  // An entry starts with the tag of its dtype, and then the dtype.
  CopyWithSnappy(folder / "plain", folder / "model.index",
                 [](std::string& entry) { entry[1] = static_cast<char>(DType::kVariant); });

  const Checkpoint checkpoint(folder / "model");
  CHECK(checkpoint.entries().at(0).dtype == DType::kVariant);
  testing::CheckFails([&] { checkpoint.Read("list"); }, {"'list'", "no tensors of type variant"});
}

}  // namespace
}  // namespace sluice

// What a SummaryWriter refuses. tests/tensorflow/tensorboard_test.py checks what it writes.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <limits>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using testing::CheckFails;

TEST_CASE("A summary that is refused adds nothing to the file") {
  const testing::ScratchFolder folder;
  const SummaryWriter writer(folder / "logs/run");
  const auto size = std::filesystem::file_size(writer.path());
  const Tensor diverged = {1.F, std::numeric_limits<float>::infinity()};
  CheckFails([&] { writer.AddScalar("loss", {1, 2}, 0); }, {"'loss'"});
  CheckFails([&] { writer.AddScalar("loss", "high", 0); }, {"'loss'", "string"});
  CheckFails([&] { writer.AddScalar("\xff", 1, 0); }, {"UTF-8"});
  CheckFails([&] { writer.AddHistogram("w", diverged, 0); }, {"'w'", "inf"});
  CheckFails([&] { writer.AddImage("i", 1.F, 0); }, {"'i'", "height"});
  CheckFails([&] { writer.AddImage("i", Tensor::Zeros(DType::kUint8, {2, 2, 5}), 0); },
             {"(2, 2, 5)"});
  CheckFails([&] { writer.AddImage("i", {{1, 2}, {3, 4}}, 0); }, {"int32"});
  writer.Close();
  writer.Close();
  CheckFails([&] { writer.AddText("t", "late", 0); }, {"closed"});
  CHECK(std::filesystem::file_size(writer.path()) == size);
}

TEST_CASE("Summary writers in one folder have files of their own") {
  const testing::ScratchFolder folder;
  CHECK(SummaryWriter(folder.path()).path() != SummaryWriter(folder.path()).path());
  CheckFails([&] { SummaryWriter{folder.Write("file", "")}; }, {"cannot write", "file"});
}

}  // namespace
}  // namespace sluice

// The other tests rely on the stand-in to notice misuse, so these misuse it.
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sluice/runtime/cuda/loops.h"
#include "sluice/runtime/cuda/matmul.h"
#include "sluice/runtime/cuda/sequences.h"
#include "sluice/runtime/cuda/stream.h"
#include "sluice/runtime/cuda/windows.h"
#include "sluice/tests/runtime/cuda/rig.h"

namespace sluice::cuda {
namespace {

constexpr std::int64_t kBytes = 256;

// Runs a kernel that writes `bytes` at `address`.
void Write(Gpu& gpu, void* address, std::int64_t bytes) {
  Steps steps(gpu, /*allow_tf32=*/false);
  AddIota(steps, {DType::kInt64, {.base = 0}, {bytes / 8}});
  const auto stream = MakeStream(gpu);
  stream->Run([&] {
    gpu.kernels().Compile();
    steps.Run({&address, nullptr, stream.get()});
  });
}

// Whether `action` touches memory that it may not. Any other failure does not count.
bool Crashes(const std::function<void()>& action) {
  constexpr int kBadAccess = 42;
  const pid_t child = fork();
  if (child == 0) {
    for (const int number : {SIGSEGV, SIGBUS}) std::signal(number, [](int) { _exit(kBadAccess); });
    try {
      action();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
         WEXITSTATUS(status) == kBadAccess;
}

TEST_CASE("The stand-in notices misuse", "[stand-in]") {
  Gpu& gpu = *ThisMachine().gpus.at(0);
  std::shared_ptr<void> block = gpu.Allocate(kBytes);
  void* const address = block.get();
  std::vector<char> host(2 * kBytes);
  const testing::Growth faults("faults");
  Write(gpu, address, kBytes);
  CHECK(faults() == 0);

  CHECK(Crashes([&] { *static_cast<volatile char*>(address) = 0; }));
  CHECK(Crashes([&] { Write(gpu, address, kBytes + 8); }));
  CHECK_THROWS(gpu.CopyOut(host.data(), address, kBytes + 1));
  CHECK_THROWS(Write(gpu, host.data(), kBytes));
  CHECK_THROWS(Write(*ThisMachine().gpus.at(1), address, kBytes));
  const auto stream = MakeStream(gpu);
  CHECK_THROWS(stream->Run([&] { stream->Record([&] { stream->AllocateStaging(1); }); }));
  block = nullptr;
  gpu.Trim();
  CHECK_THROWS(Write(gpu, address, kBytes));
  CHECK(faults() == 5);
}

TEST_CASE("Kernels with 64-bit indices compile for both architectures", "[stand-in]") {
  const testing::Growth compilations("nvrtcCompileProgram");
  const testing::Growth for_ampere("compilations for sm_80");
  const testing::Growth for_hopper("compilations for sm_90");
  Gpu& gpu = *ThisMachine().gpus.at(0);
  const Array huge(DType::kFloat32, {}, {2, std::int64_t{1} << 32, 3});
  const Array matrix(DType::kInt32, {}, {2, std::int64_t{1} << 32});
  Steps steps(gpu, /*allow_tf32=*/false);
  const Gpu::Current current(gpu);
  AddScan(steps, ir::ScalarOp::kAdd, huge, huge);
  AddScatter(steps, ir::ScalarOp::kCast, matrix, {DType::kInt32, {}, {9}}, matrix, matrix);
  AddSort(steps, /*descending=*/true, matrix, matrix);
  AddRandom(steps, matrix, huge);
  AddCopy(steps, huge, huge);
  AddMatmul(steps, matrix, matrix, matrix, {{}, {}});
  AddPoolingGradient(steps, ir::prim::Pooling::kMax, {Slide()}, huge, huge, huge);
  gpu.kernels().Compile();
  CHECK(compilations() == 1);
  CHECK(for_ampere() == 1);
  CHECK(for_hopper() == 1);
}

}  // namespace
}  // namespace sluice::cuda

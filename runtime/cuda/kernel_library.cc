#include "sluice/runtime/cuda/kernel_library.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/cuda/disk_cache.h"

namespace sluice::cuda {
namespace {

using internal::Message;

std::string RunNvrtc(const std::string& source, const std::vector<const char*>& options) {
  const Nvrtc& nvrtc = TheNvrtc();
  nvrtcProgram program = nullptr;
  Check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "sluice.cu", 0, nullptr, nullptr),
        "start NVRTC");
  const absl::Cleanup destroy = [&] { nvrtc.nvrtcDestroyProgram(&program); };
  const nvrtcResult status =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::size_t size = 0;
  if (status != NVRTC_SUCCESS) {
    Check(nvrtc.nvrtcGetProgramLogSize(program, &size), "read NVRTC's log");
    std::string log(size, '\0');
    Check(nvrtc.nvrtcGetProgramLog(program, log.data()), "read NVRTC's log");
    throw internal::Failure(ErrorCode::kInternal, "could not compile kernels for the GPU: ",
                            nvrtc.nvrtcGetErrorString(status), '\n', log.c_str());
  }
  Check(nvrtc.nvrtcGetCUBINSize(program, &size), "read the compiled kernels");
  std::string cubin(size, '\0');
  Check(nvrtc.nvrtcGetCUBIN(program, cubin.data()), "read the compiled kernels");
  return cubin;
}

// Machine code and not PTX, which a driver would refuse if it were older than NVRTC.
std::string CubinOf(const std::string& source, int architecture) {
  const std::string target = Message("--gpu-architecture=sm_", architecture);
  // A row's terms are computed again in each pass, and must round alike each time, or x * s minus
  // its maximum is not 0. So only an explicit fma() fuses.
  const std::vector<const char*> options = {target.c_str(), "--std=c++20",
                                            "--device-as-default-execution-space", "--ftz=true",
                                            "--fmad=false"};
  int major = 0;
  int minor = 0;
  Check(TheNvrtc().nvrtcVersion(&major, &minor), "read NVRTC's version");
  return CachedOnDisk(Message(major, '.', minor, ' ', internal::Join(options), '\n', source),
                      [&] { return RunNvrtc(source, options); });
}

}  // namespace

const CUfunction& KernelLibrary::Request(const std::string& definition) {
  const std::scoped_lock lock(mutex_);
  const auto kernel = kernels_.try_emplace(definition).first;
  if (kernel->second == nullptr) {
    std::vector<Kernels::iterator>& mine = requested_[std::this_thread::get_id()];
    if (std::ranges::count(mine, kernel) == 0) mine.push_back(kernel);
  }
  return kernel->second;
}

void KernelLibrary::Compile() {
  const std::scoped_lock lock(mutex_);
  const auto mine = requested_.extract(std::this_thread::get_id());
  if (mine.empty()) return;
  std::vector<Kernels::iterator>& kernels = mine.mapped();
  std::erase_if(kernels, [](Kernels::iterator kernel) { return kernel->second != nullptr; });
  if (kernels.empty()) return;
  std::string source = Message(kPrelude, "namespace sluice {\n");
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    source += Message("\nextern \"C\" __global__ void __launch_bounds__(kBlock) kernel", i,
                      kernels[i]->first);
  }
  const std::string cubin = CubinOf(source + "}\n", architecture_);
  CUmodule module = nullptr;
  Check(TheDriver().cuModuleLoadData(&module, cubin.data()), "load kernels onto the GPU");
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    Check(
        TheDriver().cuModuleGetFunction(&kernels[i]->second, module, Message("kernel", i).c_str()),
        "find a kernel");
  }
}

}  // namespace sluice::cuda

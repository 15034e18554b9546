#include "sluice/runtime/cuda/libraries.h"

#include <dlfcn.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "sluice/graph/message.h"

// The name is expanded first, since cuda.h defines many as others: cuMemAlloc as cuMemAlloc_v2.
#define SLUICE_QUOTE(symbol) #symbol
#define SLUICE_FIND_FUNCTION(name) Find(handle, SLUICE_QUOTE(name), library.name, library.problem);

namespace sluice::cuda {
namespace {

using internal::Message;

// Gives null, and says why in `problem`, if it cannot. A library is never closed.
void* Open(const char* file, std::string& problem) {
  std::vector<std::string> paths;
  const char* const folders = secure_getenv("SLUICE_CUDA_PATH");
  for (const auto folder : absl::StrSplit(folders ? folders : "", ':', absl::SkipEmpty())) {
    paths.push_back(Message(folder, '/', file));
  }
  paths.emplace_back(file);
  paths.push_back(Message("/usr/local/cuda/lib64/", file));
  std::string cause;
  for (const std::string& path : paths) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    const std::string_view error = dlerror();
    // That a file is there but cannot be loaded says more than that another is not there.
    if (cause.empty() && !error.starts_with(path + ": cannot open")) cause = error;
  }
  problem = cause.empty() ? Message(file, " was not found") : cause;
  return nullptr;
}

template <typename Function>
void Find(void* handle, const char* symbol, Function& function, std::string& problem) {
  if (!problem.empty()) return;
  function = reinterpret_cast<Function>(dlsym(handle, symbol));
  if (function == nullptr) problem = dlerror();
}

// Opens `file` from the folder of the library that has `function`, or else as the loader would. The
// library's own later attempt, by name alone, then finds it loaded. Returns why not, or "".
template <typename Function>
std::string OpenBeside(Function* function, const std::string& file) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(function), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename(file);
  const bool is_open = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr ||
                       dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
  return is_open ? "" : dlerror();
}

// Opens what a library would open later, and returns its problem, or "".
std::string Complete(const auto& /*library*/) { return ""; }

std::string Complete(const Nvrtc& nvrtc) {
  int major = 0;
  int minor = 0;
  nvrtc.nvrtcVersion(&major, &minor);
  return OpenBeside(nvrtc.nvrtcVersion, Message("libnvrtc-builtins.so.", major, '.', minor));
}

// cuDNN ends the process if it cannot load one of its parts, or cuBLASLt of its own CUDA version.
std::string Complete(const Cudnn& cudnn) {
  if (!TheCublasLt().problem.empty()) return "it needs cuBLASLt";
  for (const char* part : {"libcudnn_graph.so.9", "libcudnn_ops.so.9", "libcudnn_cnn.so.9"}) {
    if (std::string problem = OpenBeside(cudnn.cudnnCreate, part); !problem.empty()) return problem;
  }
  const std::size_t major = cudnn.cudnnGetCudartVersion() / 1000;
  return major == 13 ? "" : Message("the one found is for CUDA ", major, ", not 13");
}

[[noreturn]] void Fail(bool is_out_of_memory, const char* action, std::string_view cause) {
  throw internal::Failure(is_out_of_memory ? ErrorCode::kResourceExhausted : ErrorCode::kInternal,
                          "could not ", action, ": ", cause);
}

}  // namespace

// Never destroyed, so that tensors and Sessions with static lifetimes can still free what they
// hold.
#define SLUICE_DEFINE_LIBRARY(Library, file, FUNCTIONS)                 \
  const Library& The##Library() {                                       \
    static const Library* const opened = [] {                           \
      Library library;                                                  \
      void* const handle = Open(file, library.problem);                 \
      FUNCTIONS(SLUICE_FIND_FUNCTION)                                   \
      if (library.problem.empty()) library.problem = Complete(library); \
      return new Library(library);                                      \
    }();                                                                \
    return *opened;                                                     \
  }

SLUICE_DEFINE_LIBRARY(Driver, "libcuda.so.1", SLUICE_DRIVER_FUNCTIONS)
SLUICE_DEFINE_LIBRARY(Nvrtc, "libnvrtc.so.13", SLUICE_NVRTC_FUNCTIONS)
SLUICE_DEFINE_LIBRARY(CublasLt, "libcublasLt.so.13", SLUICE_CUBLASLT_FUNCTIONS)
SLUICE_DEFINE_LIBRARY(Cudnn, "libcudnn.so.9", SLUICE_CUDNN_FUNCTIONS)

std::string Describe(CUresult status) {
  const char* name = nullptr;
  const char* text = nullptr;
  TheDriver().cuGetErrorName(status, &name);
  TheDriver().cuGetErrorString(status, &text);
  if (name == nullptr || text == nullptr) return Message("CUDA error ", static_cast<int>(status));
  return Message(text, " (", name, ")");
}

void Check(CUresult status, const char* action) {
  if (status != CUDA_SUCCESS) Fail(status == CUDA_ERROR_OUT_OF_MEMORY, action, Describe(status));
}

void Check(nvrtcResult status, const char* action) {
  if (status == NVRTC_SUCCESS) return;
  Fail(status == NVRTC_ERROR_OUT_OF_MEMORY, action, TheNvrtc().nvrtcGetErrorString(status));
}

void Check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  Fail(status == CUBLAS_STATUS_ALLOC_FAILED, action, TheCublasLt().cublasLtGetStatusString(status));
}

void Check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  Fail(status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, action,
       TheCudnn().cudnnGetErrorString(status));
}

}  // namespace sluice::cuda

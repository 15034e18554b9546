#ifndef SLUICE_RUNTIME_CUDA_KERNEL_LIBRARY_H_
#define SLUICE_RUNTIME_CUDA_KERNEL_LIBRARY_H_

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "sluice/runtime/cuda/libraries.h"

namespace sluice::cuda {

// The text of runtime/cuda/kernels/ and runtime/scalar/formulas.h, which every kernel may use.
extern const char* const kPrelude;

// The compiled kernels of one GPU. A kernel's text has no sizes or constants in it, so there are
// few, and they are kept for good. Safe to use from several threads.
class KernelLibrary {
 public:
  explicit KernelLibrary(int architecture) : architecture_(architecture) {}

  // Where the kernel will be once Compile() has returned. `definition` is its parameter list and
  // body.
  const CUfunction& Request(const std::string& definition);

  // Compiles all that this thread has requested, together, since each use of NVRTC has a high fixed
  // cost. The GPU's context must be current.
  void Compile();

 private:
  using Kernels = std::map<std::string, CUfunction>;

  int architecture_;
  std::mutex mutex_;
  Kernels kernels_;
  // By thread, so that one thread's failure leaves no other with kernels that are missing.
  std::map<std::thread::id, std::vector<Kernels::iterator>> requested_;
};

}  // namespace sluice::cuda

#endif  // SLUICE_RUNTIME_CUDA_KERNEL_LIBRARY_H_

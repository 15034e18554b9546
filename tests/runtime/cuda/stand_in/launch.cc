// Loads kernels that nvrtc.cc compiled, and runs them. The threads of a block take turns, each on a
// stack of its own, from one barrier to the next.

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>

#include <array>
#include <cstddef>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "sluice/tests/runtime/cuda/stand_in/entry.h"
#include "sluice/tests/runtime/cuda/stand_in/machine.h"
#include "sluice/tests/support/scratch_folder.h"

// Saves this stack in `*from`, and goes on with `to`. swapcontext() would make a system call each
// time.
extern "C" void SwitchStack(void** from, void* to);
asm(R"(
  .pushsection .text
  .type SwitchStack, @function
SwitchStack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace {

using stand_in::Entry;
using stand_in::Position;
using stand_in::Require;
using stand_in::Thread;

class Block {
 public:
  Block(const Entry& entry, const void* parameter, Position position)
      : entry_(&entry), parameter_(parameter), thread_{{}, position, Barrier} {
    running = this;
  }

  void Run(unsigned threads) {
    // Most kernels have no barrier, and their other threads then need no stacks.
    Start(0);
    if (!Resume(0)) {
      thread_.barrier = [] { __builtin_trap(); };
      while (++thread_.thread.x < threads) entry_->run(&thread_, parameter_);
      return;
    }
    for (unsigned i = 1; i < threads; ++i) Start(i);
    for (bool waits = true;; waits = Resume(0)) {
      for (unsigned i = 1; i < threads; ++i) Require(Resume(i) == waits, "threads miss a barrier");
      if (!waits) return;
    }
  }

  static constexpr unsigned kMostThreads = 1024;

 private:
  static constexpr std::size_t kStackWords = 8192;
  static constexpr int kSavedRegisters = 6;

  static void Barrier() {
    SwitchStack(&running->stacks_[running->thread_.thread.x], running->home_);
  }

  static void Main() {
    running->entry_->run(&running->thread_, running->parameter_);
    running->has_ended_ = true;
    Barrier();
  }

  void Start(unsigned i) {
    alignas(16) static std::array<std::array<void*, kStackWords>, kMostThreads> memory;
    // A function starts with its stack one word short of a multiple of 16.
    void** const top = memory[i].end() - 2;
    *top = reinterpret_cast<void*>(Main);
    stacks_[i] = static_cast<void*>(top - kSavedRegisters);
  }

  // Returns whether the thread stopped at a barrier, and not at its end.
  bool Resume(unsigned i) {
    thread_.thread.x = i;
    has_ended_ = false;
    SwitchStack(&home_, stacks_[i]);
    return !has_ended_;
  }

  static inline Block* running = nullptr;

  const Entry* entry_;
  const void* parameter_;
  Thread thread_;
  bool has_ended_ = false;
  void* home_ = nullptr;
  std::array<void*, kMostThreads> stacks_;
};

CUresult Call(const char* name, const std::function<void()>& body) {
  return stand_in::Serve(name, body) ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUmod_st {
  int device;
  void* library;
};
struct CUfunc_st {
  const CUmod_st* module;
  const Entry* entry;
};

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call(__func__, [&] {
    stand_in::RequireNoCapture();
    const auto& header = *static_cast<const Elf64_Ehdr*>(image);
    const sluice::testing::ScratchFolder folder;
    // The loader takes a path that it has seen for the same library.
    const std::string path =
        folder / (std::to_string(stand_in::Counter("cuModuleLoadData")) + ".so");
    std::ofstream(path, std::ios::binary)
        .write(static_cast<const char*>(image),
               static_cast<std::streamsize>(header.e_shoff + header.e_shnum * header.e_shentsize));
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    Require(library != nullptr, library != nullptr ? "" : dlerror());
    *module = new CUmod_st{stand_in::CurrentDevice(), library};
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return Call(__func__, [&] {
    const void* const entry = dlsym(module->library, (std::string(name) + "_entry").c_str());
    Require(entry != nullptr, "there is no such kernel");
    *function = new CUfunc_st{module, static_cast<const Entry*>(entry)};
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return Call(__func__, [&] {
    const int device = stand_in::CurrentDevice();
    Require(function != nullptr && function->module->device == device, "the kernel is not loaded");
    Require(grid_x >= 1 && grid_x < 1U << 31U && grid_y >= 1 && grid_y <= 65535 && block_x >= 1 &&
                block_x <= Block::kMostThreads,
            "the grid is out of range");
    Require(grid_z == 1 && block_y == 1 && block_z == 1 && shared_bytes == 0 && extra == nullptr,
            "the stand-in does not have this feature");
    const Entry& entry = *function->entry;
    auto* const* const first = static_cast<void* const*>(parameters[0]);
    stand_in::Queue(stream,
                    [=, given = std::vector(first, first + entry.pointers + entry.numbers)] {
                      std::vector<void*> words = given;
                      for (int i = 0; i < entry.pointers; ++i) {
                        if (words[i] != nullptr) words[i] = stand_in::Resolve(device, words[i], 0);
                      }
                      // Backwards, since ascending order would hide a block's reliance on an
                      // earlier one.
                      for (unsigned y = grid_y; y-- > 0;) {
                        for (unsigned x = grid_x; x-- > 0;) {
                          Block(entry, static_cast<const void*>(words.data()), {x, y}).Run(block_x);
                        }
                      }
                    });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

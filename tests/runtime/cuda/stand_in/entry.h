// How launch.cc calls a kernel that was compiled for the host. The kernels' text starts with this
// file, so it includes nothing.
#ifndef SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_ENTRY_H_
#define SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_ENTRY_H_

namespace stand_in {

struct Position {
  unsigned x, y;
};

struct Thread {
  Position thread, block;
  void (*barrier)();
};

// A kernel, whose parameter has so many pointers and then so many numbers.
struct Entry {
  int pointers, numbers;
  void (*run)(const Thread* thread, const void* parameter);
};

}  // namespace stand_in

#endif  // SLUICE_TESTS_RUNTIME_CUDA_STAND_IN_ENTRY_H_

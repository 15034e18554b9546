// What the tests of the CUDA device share. Those tagged [stand-in] need the stand-in for NVIDIA's
// libraries, and the others also run on a real GPU.

#ifndef SLUICE_TESTS_RUNTIME_CUDA_RIG_H_
#define SLUICE_TESTS_RUNTIME_CUDA_RIG_H_

#include <cstdint>
#include <random>
#include <source_location>
#include <string>
#include <vector>

#include "sluice/sluice.h"

namespace sluice::testing {

bool HasStandIn();

// How much one of the stand-in's counters has grown since this was made.
class Growth {
 public:
  explicit Growth(const char* counter);

  std::int64_t operator()() const;

 private:
  const char* counter_;
  std::int64_t start_;
};

// Gives the stand-in's setting STAND_IN_<name> a value while it lives.
class StandInSetting {
 public:
  StandInSetting(const std::string& name, std::int64_t value);
  StandInSetting(const StandInSetting&) = delete;
  StandInSetting& operator=(const StandInSetting&) = delete;
  ~StandInSetting();

 private:
  std::string variable_;
};

// Computes many tensors on the CPU and on the GPU, and checks that they agree. They share one run
// because compiling their kernels together is far quicker. Placement keeps integer scalars and
// vectors of up to eight elements on the CPU, so those test nothing.
class Comparison {
 public:
  const Graph& graph() const { return graph_; }

  // Integers are between `low` and `high`, both included.
  Tensor Random(DType dtype, const Shape& shape, double low = -2, double high = 2);
  // A placeholder that is fed `value`, so that nothing is folded.
  Output Fed(const Tensor& value);
  Output Fed(DType dtype, const Shape& shape, double low = -2, double high = 2) {
    return Fed(Random(dtype, shape, low, high));
  }

  void Add(const Output& output, std::source_location where = std::source_location::current());

  // Runs twice, and the second time the GPU replays a recording.
  void Check() const;

 private:
  Graph graph_;
  std::mt19937 random_{1};
  std::vector<Feed> feeds_;
  std::vector<Endpoint> fetches_;
  std::vector<std::string> labels_;
};

// The device of the node `name`, a colon, and the reason.
std::string PlaceOf(const PreparedCall& call, const std::string& name);

}  // namespace sluice::testing

#endif  // SLUICE_TESTS_RUNTIME_CUDA_RIG_H_

#include "sluice/tests/runtime/cuda/rig.h"

#include <dlfcn.h>

#include <algorithm>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cmath>
#include <complex>
#include <cstdlib>

#include "sluice/graph/message.h"

namespace sluice::testing {
namespace {

using internal::Message;

std::int64_t Counter(const char* name) {
  static const auto read = [] {
    const char* const folder = std::getenv("SLUICE_CUDA_PATH");
    void* const driver = dlopen(Message(folder ? folder : "", "/libcuda.so.1").c_str(), RTLD_NOW);
    return reinterpret_cast<std::int64_t (*)(const char*)>(
        driver != nullptr ? dlsym(driver, "StandInCounter") : nullptr);
  }();
  return read != nullptr ? read(name) : 0;
}

// Destructors ignore the driver's errors, so those would otherwise go unnoticed.
class FaultListener final : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testCaseStarting(const Catch::TestCaseInfo& /*test*/) override {
    faults_ = Counter("faults");
  }
  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    if (Counter("faults") == faults_ || stats.testInfo->name.starts_with("The stand-in")) return;
    std::abort();
  }

 private:
  std::int64_t faults_ = 0;
};
CATCH_REGISTER_LISTENER(FaultListener)

// The first element that differs by more than the dtype's rounding explains, or "".
std::string Difference(const Tensor& got, const Tensor& expected) {
  const DType dtype = expected.dtype();
  if (got == expected) return "";
  if (got.shape() != expected.shape() || !(kFloats | kComplexes).contains(dtype)) {
    return Message(got, " is not ", expected);
  }
  const bool is_double = dtype == DType::kFloat64 || dtype == DType::kComplex128;
  const double tolerance = is_double ? 1e-11 : kHalves.contains(dtype) ? 1e-2 : 1e-4;
  const auto a = got.ConvertedTo(DType::kComplex128).ToVector<std::complex<double>>();
  const auto b = expected.ConvertedTo(DType::kComplex128).ToVector<std::complex<double>>();
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i].real()) && std::isnan(b[i].real()))) continue;
    const double error = std::abs(a[i] - b[i]);
    if (std::isfinite(error) && error <= tolerance * (1 + std::abs(b[i]))) continue;
    return Message("element ", i, " is ", a[i], ", not ", b[i]);
  }
  return "";
}

}  // namespace

bool HasStandIn() { return ListDevices()[1].description.starts_with("Stand-in"); }

Growth::Growth(const char* counter) : counter_(counter), start_(Counter(counter)) {}

std::int64_t Growth::operator()() const { return Counter(counter_) - start_; }

StandInSetting::StandInSetting(const std::string& name, std::int64_t value)
    : variable_("STAND_IN_" + name) {
  setenv(variable_.c_str(), std::to_string(value).c_str(), /*replace=*/1);
}

StandInSetting::~StandInSetting() { unsetenv(variable_.c_str()); }

Tensor Comparison::Random(DType dtype, const Shape& shape, double low, double high) {
  const bool is_inexact = (kFloats | kComplexes).contains(dtype);
  if (kUnsigned.contains(dtype)) low = std::max(low, 0.0);
  std::uniform_real_distribution<double> draw(low, is_inexact ? high : high + 1);
  std::vector<std::complex<double>> values(shape.num_elements());
  for (std::complex<double>& value : values) {
    value.real(is_inexact ? draw(random_) : std::floor(draw(random_)));
    if (kComplexes.contains(dtype)) value.imag(draw(random_));
  }
  return Tensor(values, shape).ConvertedTo(dtype);
}

Output Comparison::Fed(const Tensor& value) {
  Output placeholder = Placeholder(graph_, value.dtype(), value.shape());
  feeds_.push_back({placeholder, value});
  return placeholder;
}

void Comparison::Add(const Output& output, std::source_location where) {
  fetches_.emplace_back(output);
  labels_.push_back(Message("line ", where.line(), ": ", output));
}

void Comparison::Check() const {
  const Session cpu(graph_, {.device = "CPU"});
  const Session gpu(graph_, {.device = "GPU"});
  for (int run = 0; run < 2; ++run) {
    const std::vector<Tensor> expected = cpu.Run(fetches_, feeds_);
    const std::vector<Tensor> results = gpu.Run(fetches_, feeds_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string difference = Difference(results[i], expected[i]);
      CAPTURE(run, labels_[i], difference);
      CHECK(difference.empty());
    }
  }
}

std::string PlaceOf(const PreparedCall& call, const std::string& name) {
  for (const NodePlacement& entry : call.placement()) {
    if (entry.node == name) return entry.device + ": " + entry.reason;
  }
  return "no such node";
}

}  // namespace sluice::testing

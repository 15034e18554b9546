// The table that gradients_test.cc checks against finite differences.
#ifndef SLUICE_TESTS_OPS_GRADIENT_CASES_H_
#define SLUICE_TESTS_OPS_GRADIENT_CASES_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "sluice/sluice.h"

namespace sluice::testing {

// An input to differentiate by. Its elements are distinct numbers in (low, high), in random order;
// so are the imaginary parts of complex ones.
struct Varying {
  Shape shape;
  double low = -2;
  double high = 2;
  DType dtype = DType::kFloat64;
};

using Xs = const std::vector<Output>&;

// What the graph is told of the inputs' shapes.
enum class Form : std::uint8_t { kStatic, kOpen, kAnyRank };

struct GradientCase {
  // Builds the function to differentiate.
  std::function<Output(Xs)> function;
  std::vector<Varying> inputs;
  // Whether to check the gradient of the gradient too.
  bool second_order = true;
  // The form in which TensorFlow runs the case too, or none if it cannot run the function itself.
  std::optional<Form> in_tensorflow = Form::kOpen;
  // Whether the function can be built from inputs of unknown rank.
  bool any_rank = true;
  std::source_location location = std::source_location::current();
};

// The function that is one node of `op`, whose first inputs vary and whose others are `rest`.
std::function<Output(Xs)> Op(std::string op, std::vector<Operand> rest = {}, Attrs attrs = {},
                             int output = 0);

// Adds cases to the table when the program starts. A case covers each op that one of its gradients
// passes through.
struct GradientCases {
  explicit GradientCases(const std::vector<GradientCase>& cases);
};

}  // namespace sluice::testing

#endif  // SLUICE_TESTS_OPS_GRADIENT_CASES_H_

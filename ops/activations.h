// The activation functions of neural networks. All take floating-point numbers, and keep NaN.
// Tanh() and Sigmoid() are in math.h.
#ifndef SLUICE_OPS_ACTIVATIONS_H_
#define SLUICE_OPS_ACTIVATIONS_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// max(x, 0), and that with a ceiling of 6. These take integers too.
Output Relu(const Operand& x, std::string_view name = {});
Output Relu6(const Operand& x, std::string_view name = {});

struct LeakyReluOptions {
  float alpha = 0.2F;
  std::string_view name;
};

// x where it is positive, and alpha * x elsewhere.
Output LeakyRelu(const Operand& x, const LeakyReluOptions& options = {});
// x where it is positive, and e^x - 1 elsewhere.
Output Elu(const Operand& x, std::string_view name = {});
// 1.0507 * x where x is positive, and 1.7581 * (e^x - 1) elsewhere.
Output Selu(const Operand& x, std::string_view name = {});
// log(1 + e^x).
Output Softplus(const Operand& x, std::string_view name = {});
// x / (1 + |x|).
Output Softsign(const Operand& x, std::string_view name = {});

// e^x over its sum along the last axis, and the logarithm of that. Neither overflows.
Output Softmax(const Operand& x, std::string_view name = {});
Output LogSoftmax(const Operand& x, std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_ACTIVATIONS_H_

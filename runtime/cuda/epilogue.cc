#include "sluice/runtime/cuda/epilogue.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sluice/runtime/cuda/loops.h"

namespace sluice::cuda {

Epilogue::Epilogue(const ir::prim::Epilogue& work, std::span<const internal::BoundView> inputs)
    : work(work) {
  if (work.bias) bias = Array(inputs[2]).start;
  if (work.residual) residual = Array(inputs.back()).start;
}

std::vector<Argument> Epilogue::After(std::vector<Argument> arguments) const {
  arguments.insert(arguments.end(), {bias, residual, Bits{std::bit_cast<std::uint32_t>(work.lower)},
                                     Bits{std::bit_cast<std::uint32_t>(work.upper)}});
  return arguments;
}

void Epilogue::Apply(Steps& steps, const Array& output) const {
  using ir::ScalarOp;
  using ir::prim::Term;
  const ir::prim::Epilogue nothing;
  if (work == nothing) return;
  BoundLoop loop{.shape = output.shape};
  const auto load = [&](const Array& array) {
    loop.terms.push_back({Term::kLoad, {}, output.dtype, {static_cast<int>(loop.arrays.size())}});
    loop.arrays.push_back(array);
  };
  const auto combine = [&](ScalarOp op, const Array& operand) {
    const int last = static_cast<int>(loop.terms.size()) - 1;
    load(operand);
    loop.terms.push_back({Term::kMap, op, output.dtype, {last, last + 1}});
  };
  load(output);
  if (work.bias) {
    Array vector(output.dtype, bias, output.shape);
    std::fill(vector.strides.begin(), vector.strides.end() - 1, 0);
    combine(ScalarOp::kAdd, vector);
  }
  if (work.residual) combine(ScalarOp::kAdd, {output.dtype, residual, output.shape});
  if (work.lower != nothing.lower) combine(ScalarOp::kMax, Repeated(work.lower, output.shape));
  if (work.upper != nothing.upper) combine(ScalarOp::kMin, Repeated(work.upper, output.shape));
  loop.stores = {static_cast<int>(loop.terms.size()) - 1};
  loop.arrays.push_back(output);
  AddLoop(steps, std::move(loop));
}

}  // namespace sluice::cuda

#include "sluice/runtime/cpu/loop/vector_steps.h"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/vector_steps.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// Each of these is compiled once for each instruction set.
#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/vector_chain-inl.h"
#include "sluice/runtime/cpu/loop/vector_folds-inl.h"
#include "sluice/runtime/cpu/loop/vector_lines-inl.h"
#include "sluice/runtime/cpu/loop/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {
namespace {

using ir::ScalarOp;

template <typename T, Vector<T> (*kFunction)(Vector<T>)>
HWY_FLATTEN void MapLine(void* result, const void* a, const void* /*b*/, const void* /*c*/,
                         std::int64_t count) {
  const hn::ScalableTag<T> d;
  ForEachVector(d, count, [&](std::int64_t i, std::int64_t n) HWY_ATTR {
    const auto x = LoadFirst(d, static_cast<const T*>(a) + i, n);
    StoreFirst(kFunction(x), d, static_cast<T*>(result) + i, n);
  });
}

template <typename T>
LineFunction FindRounding(ScalarOp op) {
  if (op == ScalarOp::kFloor) return MapLine<T, Floor<T>>;
  if (op == ScalarOp::kCeil) return MapLine<T, Ceil<T>>;
  if (op == ScalarOp::kRound) return MapLine<T, Round<T>>;
  return nullptr;
}

LineFunction FunctionFor(ScalarOp op, DType operand) {
  if (operand == DType::kFloat64) return FindRounding<double>(op);
  if (operand != DType::kFloat32) return nullptr;
  if (op == ScalarOp::kExpm1) return MapLine<float, Expm1>;
  if (op == ScalarOp::kLog) return MapLine<float, Log>;
  if (op == ScalarOp::kLog1p) return MapLine<float, Log1p>;
  if (op == ScalarOp::kErf) return MapLine<float, Erf>;
  return FindRounding<float>(op);
}

StepFunction ChainRunnerFor(DType dtype) {
  if (dtype == DType::kFloat32) return RunChain<float>;
  if (dtype == DType::kFloat64) return RunChain<double>;
  return nullptr;
}

template <typename T>
Folds FindFolds(ScalarOp op) {
  if (op == ScalarOp::kAdd) return {FoldEachLine<Sum<T>>, FoldEachLane<Sum<T>>};
  if (op == ScalarOp::kMax) return {FoldEachLine<Largest<T>>, FoldEachLane<Largest<T>>};
  if (op == ScalarOp::kMin) return {FoldEachLine<Smallest<T>>, FoldEachLane<Smallest<T>>};
  return {};
}

Folds FoldsFor(ScalarOp op, DType dtype) {
  if (dtype == DType::kFloat32) return FindFolds<float>(op);
  if (dtype == DType::kFloat64) return FindFolds<double>(op);
  return {};
}

}  // namespace
}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu {

HWY_EXPORT(ChainRunnerFor);
HWY_EXPORT(FunctionFor);
HWY_EXPORT(FoldsFor);

StepFunction FindChainRunner(DType dtype) { return HWY_DYNAMIC_DISPATCH(ChainRunnerFor)(dtype); }

LineFunction FindVectorFunction(ir::ScalarOp op, DType operand) {
  return HWY_DYNAMIC_DISPATCH(FunctionFor)(op, operand);
}

Folds FindVectorFolds(ir::ScalarOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FoldsFor)(op, dtype);
}

}  // namespace sluice::cpu
#endif

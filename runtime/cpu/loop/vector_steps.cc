#include "sluice/runtime/cpu/loop/vector_steps.h"

#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/loop/vector_steps.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// Each of these is compiled once for each instruction set.
#include "hwy/highway.h"
#include "sluice/runtime/cpu/loop/vector_folds-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::cpu::HWY_NAMESPACE {
namespace {

using ir::ScalarOp;

int RegisterBytes() { return HWY_MAX_BYTES; }

template <typename T>
Folds FindFolds(ScalarOp op) {
  if (op == ScalarOp::kAdd) return {FoldEachLine<Sum<T>>, FoldEachLane<Sum<T>>};
  if (op == ScalarOp::kMul) return {FoldEachLine<Product<T>>, FoldEachLane<Product<T>>};
  if (op == ScalarOp::kMax) return {FoldEachLine<Largest<T>>, FoldEachLane<Largest<T>>};
  if (op == ScalarOp::kMin) return {FoldEachLine<Smallest<T>>, FoldEachLane<Smallest<T>>};
  return {};
}

Folds FoldsFor(ScalarOp op, DType dtype) {
  if (dtype == DType::kFloat32) return FindFolds<float>(op);
  if (dtype == DType::kFloat64) return FindFolds<double>(op);
  if (dtype == DType::kInt32) return FindFolds<std::int32_t>(op);
  if (dtype == DType::kInt64) return FindFolds<std::int64_t>(op);
  return {};
}

}  // namespace
}  // namespace sluice::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::cpu {

HWY_EXPORT(RegisterBytes);
HWY_EXPORT(FoldsFor);

int VectorBytes() { return HWY_DYNAMIC_DISPATCH(RegisterBytes)(); }

Folds FindVectorFolds(ir::ScalarOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FoldsFor)(op, dtype);
}

}  // namespace sluice::cpu
#endif

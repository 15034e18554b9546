#ifndef SLUICE_RUNTIME_CPU_DENSE_TILED_PRODUCT_H_
#define SLUICE_RUNTIME_CPU_DENSE_TILED_PRODUCT_H_

#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/product.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// The kernel for any Product, of any dtype. The weights are read in panels of a few columns, which
// are packed now if the weights are constant, and otherwise just before each is used. The layout of
// the panels does not depend on the number of rows, so all batch sizes share them.
std::unique_ptr<internal::Kernel> MakeTiledProduct(const Product& product, const Operands& operands,
                                                   ThreadPool& pool, WeightCache& cache);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_TILED_PRODUCT_H_

// Float32 matmul and convolution on oneDNN.
#ifndef SLUICE_RUNTIME_CPU_DENSE_ONEDNN_PRODUCTS_H_
#define SLUICE_RUNTIME_CPU_DENSE_ONEDNN_PRODUCTS_H_

#include <cstdint>
#include <memory>

#include "sluice/runtime/cpu/dense/operands.h"
#include "sluice/runtime/cpu/dense/product.h"
#include "sluice/runtime/cpu/dense/weight_cache.h"
#include "sluice/runtime/cpu/dense/windows.h"
#include "sluice/runtime/cpu/thread_pool.h"
#include "sluice/runtime/device.h"

namespace sluice::cpu::dense {

// Each gives null if oneDNN has no optimized way to do the work, or none that keeps NaN.
std::unique_ptr<internal::Kernel> MakeOnednnMatmul(const Product& product, const Operands& operands,
                                                   ThreadPool& pool, WeightCache& cache);
std::unique_ptr<internal::Kernel> MakeOnednnConvolution(const Windows& windows,
                                                        const Operands& operands, ThreadPool& pool,
                                                        WeightCache& cache);

}  // namespace sluice::cpu::dense

#endif  // SLUICE_RUNTIME_CPU_DENSE_ONEDNN_PRODUCTS_H_

// Ops that read and write a tensor at positions with several coordinates.
//
// The last axis of `indices`, of size k, holds positions along the first k axes of the tensor. Each
// names the block that the remaining axes make up. A position outside the tensor fails the run.
#ifndef SLUICE_OPS_SCATTERING_H_
#define SLUICE_OPS_SCATTERING_H_

#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/ops/operand.h"

namespace sluice {

// The blocks at `indices`, in the shape of its leading axes.
Output GatherNd(const Operand& x, const Operand& indices, std::string_view name = {});

// Zeros of `shape`, with the blocks of `updates` added at `indices`.
Output ScatterNd(const Operand& indices, const Operand& updates, const Operand& shape,
                 std::string_view name = {});

// `x` with the blocks of `updates` put at `indices`, where the last for a position wins.
Output TensorScatterUpdate(const Operand& x, const Operand& indices, const Operand& updates,
                           std::string_view name = {});

// `x` with all the blocks of `updates` combined into it at `indices`.
Output TensorScatterAdd(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name = {});
Output TensorScatterSub(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name = {});
Output TensorScatterMax(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name = {});
Output TensorScatterMin(const Operand& x, const Operand& indices, const Operand& updates,
                        std::string_view name = {});

}  // namespace sluice

#endif  // SLUICE_OPS_SCATTERING_H_

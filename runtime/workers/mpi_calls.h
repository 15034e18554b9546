// All that Sluice asks of MPI. Every worker must make the same calls, from one thread at a time.
#ifndef SLUICE_RUNTIME_WORKERS_MPI_CALLS_H_
#define SLUICE_RUNTIME_WORKERS_MPI_CALLS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/tensor.h"

namespace sluice::internal::mpi {

inline constexpr DTypeSet kSummable =
    kIndices | kComplexes | DTypeSet{DType::kFloat32, DType::kFloat64};

// Gives this process's rank and the number of processes. Throws if it has joined before.
std::pair<int, int> Join();
void Leave();

// Whether all the workers have the same `value`; nothing if `gives_up` before they have all come.
std::optional<bool> AllHave(std::uint64_t value, const std::function<bool()>& gives_up);

// Replaces `values` by their sum over the workers; and by those of the worker `root`.
void Sum(Tensor& values);
void Broadcast(Tensor& values, int root);

// The workers' tensors joined along the first axis, and an int64 vector with the size of each
// there.
std::vector<Tensor> GatherRows(const Tensor& rows);
std::vector<std::string> GatherText(const std::string& text);

}  // namespace sluice::internal::mpi

#endif  // SLUICE_RUNTIME_WORKERS_MPI_CALLS_H_

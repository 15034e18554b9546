#include "sluice/runtime/workers/mpi_calls.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::internal::mpi {
namespace {

// MPI counts in ints, so large tensors go in pieces.
constexpr std::size_t kPieceBytes = std::size_t{1} << 30U;

void InPieces(std::span<std::byte> bytes, const std::function<void(std::byte*, int)>& send) {
  for (std::size_t start = 0; start < bytes.size(); start += kPieceBytes) {
    send(bytes.data() + start, static_cast<int>(std::min(kPieceBytes, bytes.size() - start)));
  }
}

std::span<std::byte> BytesOf(Tensor& tensor) {
  return {static_cast<std::byte*>(tensor.mutable_data()), tensor.num_bytes()};
}

void BroadcastBytes(std::span<std::byte> bytes, int root) {
  InPieces(bytes, [&](std::byte* piece, int size) {
    MPI_Bcast(piece, size, MPI_BYTE, root, MPI_COMM_WORLD);
  });
}

std::pair<int, int> Place() {
  std::pair<int, int> place;
  MPI_Comm_rank(MPI_COMM_WORLD, &place.first);
  MPI_Comm_size(MPI_COMM_WORLD, &place.second);
  return place;
}

// What a complex number is summed as is its parts.
std::pair<MPI_Datatype, int> SummedAs(DType dtype) {
  if (dtype == DType::kInt32) return {MPI_INT32_T, 4};
  if (dtype == DType::kInt64) return {MPI_INT64_T, 8};
  if (dtype == DType::kFloat32 || dtype == DType::kComplex64) return {MPI_FLOAT, 4};
  return {MPI_DOUBLE, 8};
}

}  // namespace

// MPI's default is to end the job, with a message, if a call fails, so no result needs checking.
std::pair<int, int> Join() {
  int has_joined = 0;
  MPI_Initialized(&has_joined);
  if (has_joined != 0)
    throw Failure(ErrorCode::kFailedPrecondition, "a process can join a job only once");
  // The thread that waits for the others may share its core with the one that computes.
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);  // NOLINT(concurrency-mt-unsafe)
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return Place();
}

void Leave() { MPI_Finalize(); }

std::optional<bool> AllHave(std::uint64_t value, const std::function<bool()>& gives_up) {
  constexpr std::chrono::nanoseconds kInStep = std::chrono::milliseconds(10);
  constexpr std::chrono::nanoseconds kLongestSleep = std::chrono::milliseconds(5);
  // A request that is given up on may still write here.
  static std::array<std::uint64_t, 2> extremes;
  extremes = {value, ~value};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD, &request);
  const auto start = std::chrono::steady_clock::now();
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) {
    if (gives_up()) return std::nullopt;
    // Workers that are in step come soon, and MPI_Test yields the core meanwhile. Even the shortest
    // sleep would delay them, and interrupt the thread that computes. One that is later may be
    // saving or reading data, for a long time.
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited > kInStep) std::this_thread::sleep_for(std::min(waited / 50, kLongestSleep));
  }
  return extremes[0] == ~extremes[1];
}

void Sum(Tensor& values) {
  const auto [type, width] = SummedAs(values.dtype());
  InPieces(BytesOf(values), [&](std::byte* piece, int size) {
    MPI_Allreduce(MPI_IN_PLACE, piece, size / width, type, MPI_SUM, MPI_COMM_WORLD);
  });
}

void Broadcast(Tensor& values, int root) { BroadcastBytes(BytesOf(values), root); }

std::vector<Tensor> GatherRows(const Tensor& rows) {
  const auto [rank, count] = Place();
  std::vector<std::int64_t> dims(rows.shape().dims().begin(), rows.shape().dims().end());
  std::vector<std::int64_t> counts(count);
  MPI_Allgather(dims.data(), 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  dims[0] = std::reduce(counts.begin(), counts.end());
  Tensor all = Tensor::Uninitialized(rows.dtype(), dims);
  std::span<std::byte> rest = BytesOf(all);
  for (int worker = 0; worker < count && !rest.empty(); ++worker) {
    const std::span part = rest.first(all.num_bytes() / dims[0] * counts[worker]);
    if (worker == rank && !part.empty()) std::memcpy(part.data(), rows.data(), part.size());
    BroadcastBytes(part, worker);
    rest = rest.subspan(part.size());
  }
  return {all, counts};
}

std::vector<std::string> GatherText(const std::string& text) {
  const std::vector<Tensor> gathered =
      GatherRows(Tensor::Borrow(DType::kUint8, {std::ssize(text)}, text.data()));
  std::vector<std::string> texts;
  const auto* next = static_cast<const char*>(gathered[0].data());
  for (const std::int64_t size : gathered[1].values<std::int64_t>()) {
    texts.emplace_back(next, size);
    next += size;
  }
  return texts;
}

}  // namespace sluice::internal::mpi

#include "sluice/runtime/cuda/sequences.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/runtime/cuda/loop_text.h"
#include "sluice/runtime/cuda/stream.h"

namespace sluice::cuda {
namespace {

std::string CombineType(ir::ScalarOp op) {
  return op == ir::ScalarOp::kCast ? "Replace"
                                   : internal::Message("decltype(", FunctionOf(op), ')');
}

}  // namespace

void AddIota(Steps& steps, const Array& output) {
  steps.Call("Iota", {TypeName(output.dtype)}, {output.start, output.count()}, output.count());
}

void AddGather(Steps& steps, const Array& values, const Array& indices, const Array& output) {
  if (output.count() == 0) return;
  // Slices are moved in the largest pieces that their size and alignment allow.
  const auto slice = static_cast<std::int64_t>(values.shape[3] * SizeOf(values.dtype));
  const std::int64_t piece =
      std::gcd(slice, std::min(values.start.alignment(), output.start.alignment()));
  const std::int64_t count = output.bytes() / piece;
  const std::string type = piece < 4 ? internal::Message("Vector<char, ", piece, '>')
                                     : internal::Message("Vector<unsigned, ", piece / 4, '>');
  steps.Call("Gather", {type, TypeName(indices.dtype)},
             {values.start, indices.start, output.start, count, values.shape[1], values.shape[2],
              indices.shape[1], slice / piece},
             count, values.bytes() / piece);
}

void AddScatter(Steps& steps, ir::ScalarOp op, const Array& values, const Array& indices,
                const Array& updates, const Array& output) {
  steps.Add([from = values.start, to = output.start,
             bytes = output.bytes()](const internal::Memory& memory) {
    if (from.In(memory) == to.In(memory)) return;
    Check(
        TheDriver().cuMemcpyDtoDAsync(DevicePointer(to.In(memory)), DevicePointer(from.In(memory)),
                                      bytes, QueueOf(memory).stream),
        "copy within the GPU");
  });
  const std::int64_t count = indices.count();
  if (count == 0) return;
  const Array order = steps.Scratch(DType::kInt64, {1, count});
  AddSort(steps, /*descending=*/false, {indices.dtype, indices.start, {1, count}}, order);
  steps.Call("Scatter", {TypeName(output.dtype), TypeName(indices.dtype), CombineType(op)},
             {indices.start, order.start, updates.start, output.start, count, output.shape[0],
              output.shape[1]},
             updates.count(), output.count());
}

void AddScan(Steps& steps, ir::ScalarOp op, const Array& input, const Array& output) {
  constexpr std::int64_t kChunk = 64;
  constexpr std::int64_t kEnoughColumns = 1 << 16;
  const std::int64_t outer = input.shape[0];
  const std::int64_t length = input.shape[1];
  const std::int64_t inner = input.shape[2];
  const bool is_whole = length <= 2 * kChunk || outer * inner >= kEnoughColumns;
  const std::int64_t chunk = is_whole ? length : kChunk;
  const Numbers chunks = {outer, CeilDiv(length, chunk), inner};
  const auto scan = [&](Address carries, Address results, Address totals) {
    steps.Call("Scan", {TypeName(input.dtype), CombineType(op)},
               {input.start, carries, results, totals, outer, length, inner, chunk, chunks[1]},
               Product(chunks), input.count());
  };
  Array carries;
  if (!is_whole) {
    const Array totals = steps.Scratch(input.dtype, chunks);
    carries = steps.Scratch(input.dtype, chunks);
    scan({}, {}, totals.start);
    AddScan(steps, op, totals, carries);
  }
  scan(carries.start, output.start, {});
}

void AddSort(Steps& steps, bool descending, const Array& keys, const Array& positions) {
  // Counting takes quadratic time but one launch, which is faster up to here.
  constexpr std::int64_t kLongestCounted = 512;
  constexpr std::int64_t kFirstRun = 64;
  constexpr std::int64_t kEntryBytes = 16;
  const std::int64_t length = keys.shape[1];
  std::int64_t run = length <= kLongestCounted ? length : kFirstRun;
  Address from;
  Address to;
  if (run < length) {
    from = steps.Scratch(keys.count() * kEntryBytes);
    to = steps.Scratch(keys.count() * kEntryBytes);
  }
  for (Address source = keys.start;; source = {}, run *= 2, std::swap(from, to)) {
    const bool is_last = run >= length;
    steps.Call("Sort", {TypeName(keys.dtype), descending ? "true" : "false"},
               {source, from, to, is_last ? positions.start : Address(), keys.shape[0], length, run,
                positions.shape[1]},
               keys.count());
    if (is_last) return;
  }
}

void AddRandom(Steps& steps, const Array& state, const Array& output) {
  constexpr std::int64_t kBlockBytes = 16;
  steps.Call("Random", {TypeName(output.dtype)}, {state.start, output.start, output.count()},
             CeilDiv(output.bytes(), kBlockBytes));
}

void AddFourier(Steps& steps, const Numbers& radices, const Array& input, const Array& roots,
                const Array& output) {
  // The steps go back and forth between these, and end in the output.
  const std::array places = {output.start, steps.Scratch(output.bytes())};
  Address from = input.start;
  std::size_t left = radices.size();
  for (std::int64_t done = 1; const std::int64_t radix : radices) {
    const Address to = places[--left % 2];
    steps.Call("FourierStep", {TypeName(output.dtype)},
               {from, roots.start, to, output.count(), roots.count(), radix, done}, output.count(),
               2 * roots.count());
    from = to;
    done *= radix;
  }
}

}  // namespace sluice::cuda

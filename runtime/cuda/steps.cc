#include "sluice/runtime/cuda/steps.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/overload.h"
#include "sluice/runtime/cuda/stream.h"

namespace sluice::cuda {
namespace {

using internal::Join;
using internal::Message;

// Leaves room for a kernel to add a few sizes together in an int.
constexpr std::int64_t kLargestIntReach = 1 << 29;
// CUDA's limit is 32,764 bytes.
constexpr std::size_t kMostArguments = 4095;

}  // namespace

KernelText::KernelText(std::int64_t reach) {
  Line("using I = ", reach <= kLargestIntReach ? "int" : "long long", ';');
}

std::string KernelText::Pointer(Address address) {
  pointers_.push_back(address);
  return Message("Pointer{a.pointers[", pointers_.size() - 1, "]}");
}

std::string KernelText::Size(std::int64_t size) { return Message("I(", Bits(size), ')'); }

std::string KernelText::Bits(std::int64_t bits) {
  numbers_.push_back(bits);
  return Message("a.numbers[", numbers_.size() - 1, ']');
}

Address Steps::Scratch(std::int64_t bytes) {
  constexpr std::int64_t kAlignment = 256;
  const Address start{Address::kScratch, scratch_bytes_};
  scratch_bytes_ += CeilDiv(bytes, kAlignment) * kAlignment;
  return start;
}

Array Steps::Scratch(DType dtype, const Numbers& shape) {
  return {dtype, Scratch(Array(dtype, {}, shape).bytes()), shape};
}

void Steps::Launch(const KernelText& text, std::int64_t blocks, std::int64_t parts) {
  if (blocks == 0) return;
  if (blocks > std::numeric_limits<std::int32_t>::max() ||
      text.pointers_.size() + text.numbers_.size() > kMostArguments) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "it is too large for one GPU kernel");
  }
  const CUfunction& function =
      gpu_->kernels().Request(Message("(const Arguments<", text.pointers_.size(), ", ",
                                      text.numbers_.size(), "> a) {\n", text.body_, "}\n"));
  Add([&function, blocks, parts, pointers = text.pointers_,
       numbers = text.numbers_](const internal::Memory& memory) {
    absl::InlinedVector<std::int64_t, 64> words;
    for (const Address& address : pointers) {
      words.push_back(reinterpret_cast<std::intptr_t>(address.In(memory)));
    }
    words.insert(words.end(), numbers.begin(), numbers.end());
    void* parameter = words.data();
    Check(TheDriver().cuLaunchKernel(function, blocks, parts, 1, kBlock, 1, 1, /*sharedMemBytes=*/0,
                                     QueueOf(memory).stream, &parameter, nullptr),
          "launch a kernel");
  });
}

void Steps::Call(std::string_view function, const std::vector<std::string_view>& types,
                 const std::vector<Argument>& arguments, std::int64_t threads, std::int64_t reach) {
  const auto cover = [&](std::int64_t size) { reach = std::max(reach, std::abs(size)); };
  cover(threads);
  for (const Argument& argument : arguments) {
    if (const auto* size = std::get_if<std::int64_t>(&argument)) cover(*size);
    if (const auto* sizes = std::get_if<Numbers>(&argument)) std::ranges::for_each(*sizes, cover);
  }
  KernelText text(reach);
  const absl::Overload spell{[&](Address address) { return text.Pointer(address); },
                             [&](std::int64_t size) { return text.Size(size); },
                             [&](Bits bits) { return text.Bits(bits.value); },
                             [&](const Numbers& sizes) {
                               std::vector<std::string> fields;
                               for (const std::int64_t size : sizes)
                                 fields.push_back(text.Size(size));
                               return Message('{', Join(fields), '}');
                             }};
  std::vector<std::string> spelt;
  for (const Argument& argument : arguments) spelt.push_back(std::visit(spell, argument));
  text.Line(function, "<I", types.empty() ? "" : ", ", Join(types), ">(", Join(spelt), ");");
  Launch(text, CeilDiv(threads, kBlock));
}

void Steps::Add(std::function<void(const internal::Memory&)> step) {
  steps_.push_back(std::move(step));
}

void Steps::Run(const internal::Memory& memory) const {
  for (const auto& step : steps_) step(memory);
}

}  // namespace sluice::cuda

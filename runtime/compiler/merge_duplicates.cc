#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/runtime/compiler/passes.h"

namespace sluice::compiler {
namespace {

constexpr std::size_t kLargestComparedBytes = 1024;

void Mix(std::size_t& hash, std::size_t part) { hash = (hash ^ part) * 0x9E3779B97F4A7C15U >> 1U; }

std::size_t Hash(const ir::Instruction& instruction) {
  std::size_t hash = instruction.primitive.index();
  for (const ir::View& input : instruction.inputs) {
    Mix(hash, input.buffer);
    Mix(hash, input.offset.hash());
  }
  if (const auto* require = instruction.as<ir::prim::Require>())
    Mix(hash, require->condition.hash());
  if (const auto* write = instruction.as<ir::prim::WriteSizes>()) {
    for (const ir::Size size : write->sizes) Mix(hash, size.hash());
  }
  return hash;
}

bool SamePrimitive(const ir::Instruction& a, const ir::Instruction& b) {
  return std::visit(
      [&]<typename P>(const P& primitive) {
        const P* other = b.as<P>();
        if constexpr (std::same_as<P, ir::prim::Require>) {
          return other != nullptr && other->condition == primitive.condition;
        } else if constexpr (std::equality_comparable<P>) {
          return other != nullptr && *other == primitive;
        } else {
          return false;
        }
      },
      a.primitive);
}

bool Duplicates(const ir::Instruction& a, const ir::Instruction& b) {
  const auto alike = [](ir::View x, const ir::View& y) {
    x.buffer = y.buffer;
    return x == y;
  };
  return SamePrimitive(a, b) && a.device == b.device && a.inputs == b.inputs &&
         std::ranges::equal(a.outputs, b.outputs, alike);
}

// For each buffer, the first with the same contents, as far as constants go.
std::vector<int> MergeConstants(const ir::Program& program) {
  std::vector<int> merged(program.buffers.size());
  std::iota(merged.begin(), merged.end(), 0);
  std::unordered_multimap<std::string_view, int> by_bytes;
  for (int& number : merged) {
    const Tensor* value = program.buffers[number].constant.get();
    if (value == nullptr || value->num_bytes() > kLargestComparedBytes) continue;
    const std::string_view bytes(static_cast<const char*>(value->data()), value->num_bytes());
    auto [same, end] = by_bytes.equal_range(bytes);
    while (same != end && program.buffers[same->second].dtype != value->dtype()) ++same;
    if (same == end) {
      by_bytes.emplace(bytes, number);
    } else {
      number = same->second;
    }
  }
  return merged;
}

}  // namespace

void MergeDuplicates(ir::Program& program) {
  // Different instructions on one input share a hash, and comparing them all would be quadratic.
  constexpr int kMostCompared = 16;
  std::vector<int> merged = MergeConstants(program);
  std::vector<ir::Instruction> kept;
  kept.reserve(program.instructions.size());
  std::unordered_multimap<std::size_t, std::size_t> by_hash;
  for (ir::Instruction& instruction : program.instructions) {
    for (ir::View& input : instruction.inputs) input.buffer = merged[input.buffer];
    const std::size_t hash = Hash(instruction);
    const ir::Instruction* original = nullptr;
    auto candidate = by_hash.find(hash);
    int compared = 0;
    for (; candidate != by_hash.end() && candidate->first == hash; ++candidate, ++compared) {
      if (Duplicates(kept[candidate->second], instruction)) original = &kept[candidate->second];
    }
    if (original == nullptr) {
      if (compared < kMostCompared) by_hash.emplace(hash, kept.size());
      kept.push_back(std::move(instruction));
    } else if (!instruction.outputs.empty()) {
      merged[instruction.outputs[0].buffer] = original->outputs[0].buffer;
    }
  }
  program.instructions = std::move(kept);
  for (ir::View& result : program.results) result.buffer = merged[result.buffer];
}

}  // namespace sluice::compiler

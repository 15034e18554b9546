// A team of threads takes each row, and goes along it once for each level of reductions that depend
// on one another, and once more to store. Each time it computes the elements it needs afresh, from
// inputs that by then are in cache. Rows that are too few to fill the GPU are split into parts, and
// then each level is a launch of its own, which leaves its parts' results in scratch memory.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sluice/runtime/cuda/loops.h"

namespace sluice::cuda {
namespace {

using internal::Message;
using ir::ScalarOp;
using ir::prim::Term;

constexpr std::int64_t kWarp = 32;
// About as many blocks as a large GPU runs at once.
constexpr std::int64_t kEnoughBlocks = 1024;
// A part is worth a launch if each thread has this many elements, in at least so many parts.
constexpr std::int64_t kShortestShare = 16;
constexpr std::int64_t kFewestParts = 4;
// A float32 sum of more elements than this, one after another, loses too much.
constexpr std::int64_t kLongestShare = 4096;
// CUDA's limit on the second size of a grid.
constexpr std::int64_t kMostParts = 65535;

std::int64_t PowerOfTwoFrom(std::int64_t size) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

std::string IdentityOf(const Term& reduction) {
  const std::string_view type = TypeName(reduction.dtype);
  if (reduction.op == ScalarOp::kMax) return Message("Lowest<", type, ">()");
  if (reduction.op == ScalarOp::kMin) return Message("Highest<", type, ">()");
  const int value = reduction.op == ScalarOp::kAnd ? -1 : reduction.op == ScalarOp::kMul ? 1 : 0;
  return Message("formulas::Cast<", type, ">(", value, ')');
}

// The array that has the most distinct elements. Its layout matters most.
int Guide(const BoundLoop& loop) {
  const auto distinct = [](const Array& array) {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
      if (array.strides[axis] != 0) count *= array.shape[axis];
    }
    return count;
  };
  return static_cast<int>(std::ranges::max_element(loop.arrays, {}, distinct) -
                          loop.arrays.begin());
}

class RowLoop {
 public:
  RowLoop(Steps& steps, const BoundLoop& loop) : steps_(&steps), loop_(&loop) {
    const int rank = static_cast<int>(loop.shape.size());
    const int guide = Guide(loop);
    outer_ = MergedAxes(loop, 0, rank - loop.row_axes, guide);
    row_ = MergedAxes(loop, rank - loop.row_axes, rank, guide);
    rows_ = Product(std::span(loop.shape).first(rank - loop.row_axes));
    length_ = Product(std::span(loop.shape).last(loop.row_axes));
    ClassifyTerms();
    FormTeams(rows_ > 1 && std::abs(outer_.back().strides[guide]) == 1 &&
              std::abs(row_.back().strides[guide]) != 1);
  }

  void Add() {
    if (parts_ == 1) {
      AddKernel(0, levels_ + 1);
      return;
    }
    for (int term = 0; term < std::ssize(loop_->terms); ++term) {
      const Term& definition = loop_->terms[term];
      if (definition.kind != Term::kReduce) continue;
      partials_[term] = steps_->Scratch(definition.dtype, {rows_, parts_}).start;
    }
    for (int pass = 0; pass <= levels_; ++pass) AddKernel(pass, pass + 1);
  }

 private:
  void ClassifyTerms() {
    for (const Term& term : loop_->terms) {
      bool is_per_row = term.kind != Term::kLoad || loop_->IsPerRow(term.args[0]);
      int level = 0;
      for (const int operand : term.operands()) {
        is_per_row = is_per_row && is_per_row_[operand];
        level = std::max(level, level_[operand]);
      }
      is_per_row_.push_back(is_per_row || term.kind == Term::kReduce);
      level_.push_back(term.kind == Term::kReduce ? level + 1 : level);
    }
    levels_ = std::ranges::max(level_);
  }

  // Neighbouring threads must read neighbouring memory: of one row, or `across` rows.
  void FormTeams(bool across) {
    if (across) {
      spacing_ = length_ < kWarp ? kBlock : std::min(kWarp, PowerOfTwoFrom(rows_));
      team_ = kBlock / spacing_;
    } else {
      team_ =
          std::clamp(PowerOfTwoFrom(length_ / 8), std::min(kWarp, PowerOfTwoFrom(length_)), kBlock);
    }
    blocks_ = CeilDiv(rows_, kBlock / team_);
    const std::int64_t worth =
        std::min(kEnoughBlocks / blocks_, length_ / (team_ * kShortestShare));
    parts_ = std::max(worth >= kFewestParts ? worth : 1, CeilDiv(length_, team_ * kLongestShare));
    parts_ = std::min(parts_, kMostParts);
  }

  // Adds a kernel for the passes from `begin` to `end`. Pass N computes the reductions of level N +
  // 1, and the last stores.
  void AddKernel(int begin, int end) {
    LoopText text(*loop_);
    text.Line("const I team = ", text.Size(team_), ';');
    text.Line("const I spacing = ", text.Size(spacing_), ';');
    text.Line("const I parts = ", text.Size(parts_), ';');
    text.Line("const I member = I(threadIdx.x) / spacing % team;");
    text.Line("const I slot = I(blockIdx.x) * (kBlock / team) + ",
              "(spacing == 1 ? I(threadIdx.x) / team : I(threadIdx.x) % spacing);");
    // A team beyond the last row has nothing to do, but must still meet the others at barriers.
    text.Line("const bool has_row = slot < ", text.Size(rows_), ';');
    text.Line("const I row = has_row ? slot : 0;");
    text.Line("const I length = has_row ? ", text.Size(length_), " : 0;");
    text.Line("const bool leads = has_row && member == 0;");
    row_offsets_ = text.Coordinates("x", "row", outer_);

    std::int64_t parts = parts_;
    for (int pass = 0; pass < end; ++pass) {
      for (int term = 0; term < std::ssize(level_); ++term) {
        if (level_[term] == pass && is_per_row_[term] && !IsReduction(term)) {
          Define(text, term, row_offsets_);
        }
      }
      if (pass < levels_) {
        Reduce(text, pass + 1, /*is_done=*/pass < begin);
      } else if (!Store(text)) {
        parts = 1;
      }
    }
    steps_->Launch(text, blocks_, parts);
  }

  bool IsReduction(int term) const { return loop_->terms[term].kind == Term::kReduce; }

  void Define(LoopText& text, int term, const std::vector<std::string>& offsets) const {
    const int array = loop_->terms[term].args[0];
    const bool is_load = loop_->terms[term].kind == Term::kLoad;
    text.Define(term, is_load ? LoopText::Element(array, offsets[array]) : "");
  }

  // Opens a loop over this thread's elements, in which `terms` are defined. Returns their offsets.
  std::vector<std::string> OpenPass(LoopText& text, const std::vector<int>& terms) const {
    text.Line("#pragma unroll 4");
    text.Line("for (I j = I(blockIdx.y) * team + member; j < length; j += parts * team) {");
    std::vector<std::string> offsets = text.Coordinates("y", "j", row_);
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] += row_offsets_[i];
    std::vector<bool> is_needed(level_.size());
    for (const int term : terms) is_needed[term] = true;
    for (std::size_t term = level_.size(); term-- > 0;) {
      if (!is_needed[term] || is_per_row_[term]) continue;
      for (const int operand : loop_->terms[term].operands()) is_needed[operand] = true;
    }
    for (int term = 0; term < std::ssize(level_); ++term) {
      if (is_needed[term] && !is_per_row_[term]) Define(text, term, offsets);
    }
    return offsets;
  }

  // If it `is_done`, an earlier kernel has left the result of each part.
  void Reduce(LoopText& text, int level, bool is_done) {
    std::vector<int> reductions;
    std::vector<int> operands;
    for (int term = 0; term < std::ssize(level_); ++term) {
      if (level_[term] != level || !IsReduction(term)) continue;
      const Term& reduction = loop_->terms[term];
      reductions.push_back(term);
      operands.push_back(reduction.args[0]);
      text.Line(TypeName(reduction.dtype), " t", term, " = ", IdentityOf(reduction), ';');
      if (parts_ == 1) continue;
      text.Line("decltype(t", term, ")* const q", term, " = ", text.Pointer(partials_[term]), ';');
    }
    if (is_done) {
      text.Line("for (I j = member; j < parts; j += team) {");
    } else {
      OpenPass(text, operands);
    }
    for (const int term : reductions) {
      const Term& reduction = loop_->terms[term];
      text.Line('t', term, " = ", FunctionOf(reduction.op), "(t", term, ", ",
                is_done ? Message('q', term, "[row * parts + j]") : Message('t', reduction.args[0]),
                ");");
    }
    text.Line('}');
    for (const int term : reductions) {
      text.Line('t', term, " = CombineTeam<decltype(", FunctionOf(loop_->terms[term].op), ")>(t",
                term, ", team, spacing);");
      if (is_done || parts_ == 1) continue;
      text.Line("if (leads) q", term, "[row * parts + blockIdx.y] = t", term, ';');
    }
  }

  // Returns whether any output has a value for each element.
  bool Store(LoopText& text) const {
    std::vector<int> outputs;
    std::vector<int> terms;
    for (int i = loop_->first_output(); i < std::ssize(loop_->arrays); ++i) {
      const int term = loop_->stores[i - loop_->first_output()];
      if (loop_->IsPerRow(i)) {
        text.Line("if (leads && blockIdx.y == 0) ", LoopText::Element(i, row_offsets_[i]), " = t",
                  term, ';');
      } else {
        outputs.push_back(i);
        terms.push_back(term);
      }
    }
    if (outputs.empty()) return false;
    const std::vector<std::string> offsets = OpenPass(text, terms);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      text.Line(LoopText::Element(outputs[i], offsets[outputs[i]]), " = t", terms[i], ';');
    }
    text.Line('}');
    return true;
  }

  Steps* steps_;
  const BoundLoop* loop_;
  Axes outer_;
  Axes row_;
  std::int64_t rows_;
  std::int64_t length_;

  // By term. A level is the number of reductions, one after another, that lead to it.
  std::vector<bool> is_per_row_;
  std::vector<int> level_;
  int levels_ = 0;

  // The threads of a team, and the distance between their numbers.
  std::int64_t team_ = 1;
  std::int64_t spacing_ = 1;
  std::int64_t blocks_ = 0;
  std::int64_t parts_ = 1;
  std::map<int, Address> partials_;
  // By array, in the kernel being written.
  std::vector<std::string> row_offsets_;
};

}  // namespace

void AddRowLoop(Steps& steps, const BoundLoop& loop) { RowLoop(steps, loop).Add(); }

}  // namespace sluice::cuda

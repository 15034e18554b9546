#include "sluice/runtime/cpu/loop/step_writer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "sluice/runtime/cpu/loop/chain_math.h"
#include "sluice/runtime/cpu/loop/line_functions.h"
#include "sluice/runtime/cpu/loop/reducers.h"
#include "sluice/runtime/cpu/loop/strided_copy.h"
#include "sluice/runtime/cpu/loop/vector_steps.h"

namespace sluice::cpu {
namespace {

using ir::ScalarOp;
using ir::prim::Term;

// Lines that would leave many lanes empty are run as one, even if operands must be copied for it.
bool IsNarrow(std::int64_t lanes) { return lanes < 16 || (lanes < 48 && lanes % 8 != 0); }

// Bounds the stack that a chain's code may need.
constexpr std::size_t kMostChainedTerms = 256;

void RunChain(const Step& step, Bases bases, Extent extent) {
  (*step.chain)(step.ports.data(), bases, extent.lines, extent.lanes);
}

}  // namespace

Spread StepWriter::SpreadOfArguments(int term) const {
  Spread all = 0;
  for (const int argument : terms_[term].operands()) all |= spread(argument);
  return all;
}

std::int64_t StepWriter::size(int term) const {
  return static_cast<std::int64_t>(SizeOf(terms_[term].dtype));
}

bool StepWriter::IsFlat(const Operand& operand, Spread spread, std::int64_t size) const {
  const Extent extent = storage_->ExtentOf(spread);
  return (extent.lanes == 1 || operand.lane_stride == size) &&
         (extent.lines == 1 || operand.line_stride == extent.lanes * size);
}

bool StepWriter::IsDirect(const Operand& operand, Spread spread, std::int64_t size) const {
  if (IsNarrow(storage_->ExtentOf(spread).lanes)) return IsFlat(operand, spread, size);
  return operand.lane_stride == size;
}

void StepWriter::Bind(int term, const Operand& place) { Define(term, place.spread(), place); }

const Operand& StepWriter::Define(int term, Spread spread, std::optional<Operand> place) {
  values_[term].spread = spread;
  return values_[term].place.emplace(place ? *place : storage_->Acquire(spread, size(term)));
}

Operand StepWriter::Readable(int term, Spread spread, bool for_chain) {
  const Operand place = values_[term].place.value();
  const bool wide = !IsNarrow(storage_->ExtentOf(spread).lanes);
  const bool repeats = place.spread() == 0 || (wide && place.lane_stride == 0);
  if ((for_chain && repeats) || IsDirect(place, spread, size(term))) return place;
  EndChain();
  // Wide lines that are all the same can be read from a single one.
  const Spread needed = wide ? place.spread() | kByLane : spread;
  const Operand copy = storage_->Acquire(needed, size(term));
  AddCopy(copy, place, needed, size(term));
  copies_.emplace_back(copy, size(term));
  return copy;
}

void StepWriter::Consume(std::span<const int> terms) {
  for (const int term : terms) {
    Value& value = values_[term];
    if (--value.reads == 0 && value.place) finished_.emplace_back(*value.place, size(term));
  }
  finished_.insert(finished_.end(), copies_.begin(), copies_.end());
  copies_.clear();
  if (!open_) ReleaseFinished();
}

void StepWriter::ReleaseFinished() {
  for (const auto& [operand, size] : std::exchange(finished_, {})) storage_->Release(operand, size);
}

void StepWriter::AddCopy(const Operand& to, const Operand& from, Spread spread, std::int64_t size) {
  Step& step = steps_.emplace_back(CopyStep(to, from, spread, size));
  step.flat = spread == (kByLine | kByLane) && IsFlat(to, spread, size) &&
              (from.spread() == 0 || IsFlat(from, spread, size));
}

void StepWriter::Copy(int term, const Operand& from, std::optional<Operand> place) {
  EndChain();
  AddCopy(Define(term, from.spread(), place), from, from.spread(), size(term));
}

void StepWriter::Map(int term, std::optional<Operand> place) {
  const Term& map = terms_[term];
  const std::span<const int> arguments = map.operands();
  const DType dtype = terms_[arguments.back()].dtype;
  // A chain gives each bool a whole lane, which pays only if it has them there already.
  const bool is_logic = dtype == DType::kBool && map.dtype == DType::kBool;
  if (can_chain_ && IsChainable(map.op, dtype, map.dtype) && (open_ || !is_logic)) {
    MapInChain(term, place);
    return;
  }
  EndChain();
  Step step = {RunLines, SpreadOfArguments(term), true};
  step.line_function = FindLineFunction(map.op, dtype, map.dtype);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    step.operands[i + 1] = Readable(arguments[i], step.spread, false);
    step.flat &= IsFlat(step.operands[i + 1], step.spread, size(arguments[i]));
  }
  step.operands[0] = Define(term, step.spread, place);
  step.flat &= IsFlat(step.operands[0], step.spread, size(term));
  steps_.push_back(std::move(step));
  Consume(arguments);
}

void StepWriter::Fold(int term, Spread row_spread, std::optional<Operand> place) {
  const Term& reduce = terms_[term];
  EndChain();
  Folds folds = FindVectorFolds(reduce.op, reduce.dtype);
  if (folds.each_line == nullptr) folds = FindReducer(reduce.op, reduce.dtype).folds;
  const Operand tile = Readable(reduce.args[0], storage_->full(), false);
  steps_.push_back({.run = row_spread == kByLine ? folds.each_line : folds.each_lane,
                    .spread = storage_->full(),
                    .operands = {Define(term, row_spread & storage_->full(), place), tile}});
  Consume(reduce.operands());
}

void StepWriter::Store(int term, const Operand& place) {
  const int link = values_[term].link;
  if (open_ && link >= 0 && place.spread() == open_->step.spread &&
      IsDirect(place, place.spread(), size(term))) {
    open_->chain.Add({.code = Link::kOr, .args = {link, link, -1}, .store = AddPort(term, place)});
  } else {
    EndChain();
    AddCopy(place, values_[term].place.value(), place.spread(), size(term));
  }
  Consume({&term, 1});
}

void StepWriter::Append(Step step) {
  EndChain();
  steps_.push_back(std::move(step));
}

Steps StepWriter::Take() {
  EndChain();
  return std::exchange(steps_, {});
}

void StepWriter::MapInChain(int term, std::optional<Operand> place) {
  const Term& map = terms_[term];
  const std::span<const int> arguments = map.operands();
  const Spread spread = SpreadOfArguments(term);
  const int width =
      static_cast<int>(std::max<std::int64_t>({size(term), size(arguments.back()), 4}));
  const bool fits_any_width =
      map.dtype == DType::kBool && terms_[arguments.back()].dtype == DType::kBool;
  if (open_ && (open_->step.spread != spread || (!fits_any_width && open_->chain.width != width) ||
                open_->terms.size() >= kMostChainedTerms)) {
    EndChain();
  }
  // Making one argument readable may end the chain that has another.
  std::array<std::optional<Operand>, 3> operands;
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (values_[arguments[i]].link >= 0 || operands[i]) continue;
      operands[i] = Readable(arguments[i], spread, true);
    }
  }
  if (!open_) open_ = {{RunChain, spread, true}, {width}};

  std::vector<ChainArgument> links;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Value& value = values_[arguments[i]];
    if (value.link < 0) {
      const std::uint64_t port = AddPort(arguments[i], operands[i].value());
      value.link = open_->chain.Add({.code = Link::kLoad, .immediate = port});
      open_->terms.push_back(arguments[i]);
    }
    const bool compares = map.op == ScalarOp::kMax || map.op == ScalarOp::kMin;
    links.push_back(
        {value.link, compares && value.place && storage_->HoldsNumbers(*value.place, map.dtype)});
  }
  AppendOperation(open_->chain, map.op, terms_[arguments.back()].dtype, map.dtype, links);
  Consume(arguments);
  values_[term] = {spread, values_[term].reads, place,
                   static_cast<int>(open_->chain.links.size()) - 1};
  open_->terms.push_back(term);
  if (place) open_->chain.links.back().store = AddPort(term, *place);
}

int StepWriter::AddPort(int term, const Operand& operand) {
  auto& [step, chain, terms] = open_.value();
  const bool flat = IsFlat(operand, step.spread, size(term));
  step.flat &= flat || operand.spread() == 0;
  step.ports.push_back(operand);
  chain.ports.push_back({.base = operand.base,
                         .dtype = terms_[term].dtype,
                         .repeats = !flat && operand.lane_stride == 0,
                         .by_line = operand.line_stride != 0});
  return static_cast<int>(chain.ports.size()) - 1;
}

void StepWriter::EndChain() {
  if (!open_) return;
  for (const int term : open_->terms) {
    Value& value = values_[term];
    const int link = std::exchange(value.link, -1);
    if (value.place || value.reads == 0) continue;
    open_->chain.links[link].store = AddPort(term, Define(term, value.spread, std::nullopt));
  }
  open_->step.chain = CompileChain(open_->chain);
  steps_.push_back(std::move(open_->step));
  open_.reset();
  ReleaseFinished();
}

}  // namespace sluice::cpu

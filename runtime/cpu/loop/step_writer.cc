#include "sluice/runtime/cpu/loop/step_writer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "sluice/runtime/cpu/loop/line_functions.h"
#include "sluice/runtime/cpu/loop/reducers.h"
#include "sluice/runtime/cpu/loop/strided_copy.h"
#include "sluice/runtime/cpu/loop/vector_steps.h"

namespace sluice::cpu {
namespace {

using ir::ScalarOp;
using ir::prim::Term;

// Lines shorter than this are run as one, even if operands must be copied to allow it.
constexpr std::int64_t kNarrowLanes = 48;

constexpr DTypeSet kChained{DType::kFloat32, DType::kFloat64};

struct ChainOp {
  ScalarOp op;
  // For when the accumulator holds the first argument, and the second.
  Link::Code code;
  Link::Code reversed = code;
  DTypeSet dtypes = kChained;
};

constexpr auto kChainOps = std::to_array<ChainOp>({
    {ScalarOp::kAdd, Link::kAdd},
    {ScalarOp::kSub, Link::kSub, Link::kSubFrom},
    {ScalarOp::kMul, Link::kMul},
    {ScalarOp::kDiv, Link::kDiv, Link::kDivInto},
    {ScalarOp::kMax, Link::kMax},
    {ScalarOp::kMin, Link::kMin},
    {ScalarOp::kNeg, Link::kNeg},
    {ScalarOp::kAbs, Link::kAbs},
    {ScalarOp::kSqrt, Link::kSqrt},
    {.op = ScalarOp::kExp, .code = Link::kExp, .dtypes = DType::kFloat32},
    {.op = ScalarOp::kTanh, .code = Link::kTanh, .dtypes = DType::kFloat32},
});

}  // namespace

std::span<const int> Arguments(const Term& term) {
  if (term.kind == Term::kLoad) return {};
  return std::span(term.args).first(term.kind == Term::kReduce ? 1 : Info(term.op).arity);
}

Spread StepWriter::SpreadOfArguments(int term) const {
  Spread all = 0;
  for (const int argument : Arguments(terms_[term])) all |= spread(argument);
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
  if (storage_->ExtentOf(spread).lanes < kNarrowLanes) return IsFlat(operand, spread, size);
  return operand.lane_stride == size;
}

void StepWriter::Bind(int term, const Operand& place) { Define(term, place.spread(), place); }

const Operand& StepWriter::Define(int term, Spread spread, std::optional<Operand> place) {
  values_[term].spread = spread;
  return values_[term].place.emplace(place ? *place : storage_->Acquire(spread, size(term)));
}

Operand StepWriter::Readable(int term, Spread spread, bool for_link) {
  const Operand place = values_[term].place.value();
  const bool wide = storage_->ExtentOf(spread).lanes >= kNarrowLanes;
  const bool repeats = place.spread() == 0 || (wide && place.lane_stride == 0);
  if ((for_link && repeats) || IsDirect(place, spread, size(term))) return place;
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
    if (--value.reads == 0 && value.place) storage_->Release(*value.place, size(term));
  }
  for (const auto& [copy, size] : copies_) storage_->Release(copy, size);
  copies_.clear();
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
  const std::span<const int> arguments = Arguments(map);
  const DType dtype = terms_[arguments.back()].dtype;
  const auto* chained = std::ranges::find(kChainOps, map.op, &ChainOp::op);
  if (chained != kChainOps.end() && chained->dtypes.contains(dtype)) {
    MapInChain(term, chained->code, chained->reversed, place);
    return;
  }

  EndChain();
  Step step = {RunLines, SpreadOfArguments(term), true};
  step.line_function = FindVectorFunction(map.op, dtype);
  if (step.line_function == nullptr)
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
  Consume(Arguments(reduce));
}

void StepWriter::Store(int term, const Operand& place) {
  EndChain();
  AddCopy(place, values_[term].place.value(), place.spread(), size(term));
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

void StepWriter::MapInChain(int term, Link::Code code, Link::Code reversed,
                            std::optional<Operand> place) {
  const std::span<const int> arguments = Arguments(terms_[term]);
  const Spread spread = SpreadOfArguments(term);
  if (chain_ && (chain_->spread != spread || chain_size_ != size(term))) EndChain();

  int first = arguments.front();
  int second = arguments.back();
  if (second == held_ && first != held_) {
    std::swap(first, second);
    code = reversed;
  }
  if (first == second && code == Link::kMul) code = Link::kSquare;
  const bool reads_memory = code < Link::kStore;

  // The accumulator's value needs no place if this is its last use, and does not read it there.
  if (reads_memory && second == held_) Spill();
  const Operand other = reads_memory ? Readable(second, spread, true) : Operand();
  if (first == held_) {
    Spill(static_cast<int>(std::ranges::count(arguments, first)));
  } else {
    const Operand start = Readable(first, spread, true);
    Spill();
    if (!chain_) chain_ = {FindChainRunner(terms_[term].dtype), spread, true};
    chain_size_ = size(term);
    AddLink(Link::kLoad, start);
  }
  AddLink(code, other);
  Consume(arguments);

  held_ = term;
  values_[term].spread = spread;
  values_[term].place = place;
  if (place) AddLink(Link::kStore, *place);
}

void StepWriter::AddLink(Link::Code code, const Operand& operand) {
  Step& chain = chain_.value();
  const bool flat = IsFlat(operand, chain.spread, chain_size_);
  chain.flat &= flat || operand.spread() == 0;
  const bool repeated = code < Link::kStore && !flat && operand.lane_stride == 0;
  chain.chain.push_back({static_cast<Link::Code>(code + (repeated ? 1 : 0)), operand.base,
                         operand.offset, operand.line_stride});
}

void StepWriter::Spill(int reads) {
  if (held_ < 0 || values_[held_].place || values_[held_].reads <= reads) return;
  AddLink(Link::kStore, Define(held_, spread(held_), std::nullopt));
}

void StepWriter::EndChain() {
  if (!chain_) return;
  Spill();
  steps_.push_back(std::move(*chain_));
  chain_.reset();
  held_ = -1;
}

}  // namespace sluice::cpu

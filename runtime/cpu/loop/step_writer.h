// Picks the steps that compute terms, and the registers that they pass values in.
#ifndef SLUICE_RUNTIME_CPU_LOOP_STEP_WRITER_H_
#define SLUICE_RUNTIME_CPU_LOOP_STEP_WRITER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sluice/ops/primitives/primitives.h"
#include "sluice/runtime/cpu/loop/chain_code.h"
#include "sluice/runtime/cpu/loop/step.h"
#include "sluice/runtime/cpu/loop/storage.h"

namespace sluice::cpu {

// Terms are given by number. Each is defined by Bind, Copy, Map or Fold, and then read.
class StepWriter {
 public:
  StepWriter(std::span<const ir::prim::Term> terms, Storage& storage)
      : terms_(terms), storage_(&storage), values_(terms.size()) {}

  // Announces a read of `term`, as an argument or by Store. Its register is free after the last.
  void ExpectRead(int term) { ++values_[term].reads; }
  Spread spread(int term) const { return values_[term].spread; }
  // The spread that Map gives `term`.
  Spread SpreadOfArguments(int term) const;
  // Whether a step of `spread` can work on `operand` where it is.
  bool IsDirect(const Operand& operand, Spread spread, std::int64_t size) const;

  // Says that `term` is at `place` already.
  void Bind(int term, const Operand& place);
  // These put `term` at `place`, which must be direct, or else in a register.
  void Copy(int term, const Operand& from, std::optional<Operand> place);
  void Map(int term, std::optional<Operand> place);
  // Reduces the tile to values that vary by `row_spread`.
  void Fold(int term, Spread row_spread, std::optional<Operand> place);

  // Copies `term` to `place`, whose strides may be any.
  void Store(int term, const Operand& place);
  void Append(Step step);

  // The steps written since the last call.
  Steps Take();

 private:
  struct Value {
    Spread spread = 0;
    int reads = 0;
    // Nothing while the value is only in vector registers.
    std::optional<Operand> place;
    // Where the chain being written has it.
    int link = -1;
  };

  // The chain being written.
  struct OpenChain {
    Step step;
    Chain chain;
    // The terms that have a link.
    std::vector<int> terms;
  };

  std::int64_t size(int term) const;
  bool IsFlat(const Operand& operand, Spread spread, std::int64_t size) const;
  const Operand& Define(int term, Spread spread, std::optional<Operand> place);
  // The place of `term`, or of a copy, that a step of `spread` can read. Chains can repeat a value
  // along a line themselves.
  Operand Readable(int term, Spread spread, bool for_chain);
  // Ends a step's reads of `terms`.
  void Consume(std::span<const int> terms);
  void ReleaseFinished();
  void AddCopy(const Operand& to, const Operand& from, Spread spread, std::int64_t size);
  void MapInChain(int term, std::optional<Operand> place);
  // Returns the port's number.
  int AddPort(int term, const Operand& operand);
  void EndChain();

  std::span<const ir::prim::Term> terms_;
  Storage* storage_;
  bool can_chain_ = CanRunChains();
  std::vector<Value> values_;
  Steps steps_;
  // Registers that Readable made for the current term, with their element sizes.
  std::vector<std::pair<Operand, std::int64_t>> copies_;
  // Registers that are free once the current step ends.
  std::vector<std::pair<Operand, std::int64_t>> finished_;
  std::optional<OpenChain> open_;
};

}  // namespace sluice::cpu

#endif  // SLUICE_RUNTIME_CPU_LOOP_STEP_WRITER_H_

#include "sluice/ops/primitives/primitives.h"

#include <algorithm>
#include <span>

namespace sluice::ir::prim {

bool ReadsReductions(std::span<const Term> terms) {
  const auto is_reduction = [&](int term) { return terms[term].kind == Term::kReduce; };
  return std::ranges::any_of(
      terms, [&](const Term& term) { return std::ranges::any_of(term.operands(), is_reduction); });
}

}  // namespace sluice::ir::prim

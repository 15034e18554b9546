#include "sluice/ops/primitives/size.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"

namespace sluice::ir {
namespace {

// Stands for a result that overflowed, and spreads to whatever is computed from it.
constexpr std::int64_t kOverflow = std::numeric_limits<std::int64_t>::min();

std::int64_t Add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return a == kOverflow || b == kOverflow || __builtin_add_overflow(a, b, &sum) ? kOverflow : sum;
}

std::int64_t Multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kOverflow : product;
}

std::int64_t Divide(std::int64_t a, std::int64_t b) {
  if (a == kOverflow || b == kOverflow) return kOverflow;
  if (b == 0) return 0;
  return (a / b) - static_cast<std::int64_t>(a % b != 0 && (a < 0) != (b < 0));
}

std::int64_t Checked(std::int64_t value) {
  if (value == kOverflow) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "a size does not fit in 64 bits");
  }
  return value;
}

}  // namespace

// Brings expressions into their normal form.
class SizeAlgebra {
 public:
  using Atom = SizeTable::Atom;

  static SizeTable* TableOf(std::initializer_list<Size> sizes) {
    for (const Size size : sizes) {
      if (!size.is_constant()) return size.polynomial_->table;
    }
    return nullptr;
  }

  static Terms TermsOf(Size size) {
    return size.is_constant() ? Terms{{{}, size.constant_}} : *size.polynomial_->terms;
  }

  static Size FromTerms(SizeTable* table, Terms terms) {
    std::erase_if(terms, [](const auto& term) { return term.second == 0; });
    if (terms.empty()) return 0;
    if (terms.rbegin()->first.empty()) return terms.rbegin()->second;
    const auto [entry, added] = table->polynomials_.try_emplace(std::move(terms));
    if (added) entry->second = WithBounds(table, entry->first);
    Size size;
    size.polynomial_ = &entry->second;
    return size;
  }

  static Size FromAtom(SizeTable* table, const Atom& atom) {
    if (atom.min == atom.max) return static_cast<std::int64_t>(atom.min);
    std::size_t hash = atom.kind;
    for (const Size operand : atom.operands) hash = (hash * 31) + operand.hash();
    for (auto [it, end] = table->atoms_by_hash_.equal_range(hash); it != end; ++it) {
      const Atom& known = table->atoms_[it->second];
      if (known.kind == atom.kind && known.operands == atom.operands) {
        return FromTerms(table, {{{it->second}, 1}});
      }
    }
    if (atom.kind != Atom::kSymbol) table->atoms_by_hash_.emplace(hash, table->end());
    table->atoms_.push_back(atom);
    return FromTerms(table, {{{table->end() - 1}, 1}});
  }

  static std::string Text(Size size) {
    static constexpr std::array kNames = {"s",    "div",      "min",    "max",
                                          "zero", "negative", "select", "group"};
    if (size.is_constant()) return std::to_string(size.constant_);
    std::vector<std::string> sum;
    for (const auto& [atoms, coefficient] : *size.polynomial_->terms) {
      std::vector<std::string> factors;
      if (coefficient != 1 || atoms.empty()) factors.push_back(std::to_string(coefficient));
      for (const int atom : atoms) {
        factors.push_back(kNames[size.polynomial_->table->atoms_[atom].kind] +
                          std::to_string(atom));
      }
      sum.insert(sum.begin(), internal::Join(factors, "*"));
    }
    return internal::Join(sum, " + ");
  }

 private:
  static Polynomial WithBounds(SizeTable* table, const Terms& terms) {
    Polynomial polynomial{.table = table, .terms = &terms, .min = 0, .max = 0};
    for (const auto& [atoms, coefficient] : terms) {
      std::pair<long double, long double> range(coefficient, coefficient);
      for (const int number : atoms) {
        const Atom& atom = table->atoms_[number];
        range = std::minmax({range.first * atom.min, range.first * atom.max,
                             range.second * atom.min, range.second * atom.max});
      }
      polynomial.min += range.first;
      polynomial.max += range.second;
    }
    return polynomial;
  }
};

using Atom = SizeAlgebra::Atom;

std::optional<int> Size::symbol() const {
  if (is_constant() || polynomial_->terms->size() != 1) return std::nullopt;
  const auto& [atoms, coefficient] = *polynomial_->terms->begin();
  const bool alone = coefficient == 1 && atoms.size() == 1 &&
                     polynomial_->table->atoms_[atoms[0]].kind == Atom::kSymbol;
  return alone ? std::optional(atoms[0]) : std::nullopt;
}

long double Size::min() const { return is_constant() ? constant_ : polynomial_->min; }
long double Size::max() const { return is_constant() ? constant_ : polynomial_->max; }

int Size::length() const {
  if (is_constant()) return 1;
  int length = 0;
  for (const auto& term : *polynomial_->terms) length += 1 + static_cast<int>(term.first.size());
  return length;
}

long double Size::largest_coefficient() const {
  long double largest = std::fabs(static_cast<long double>(constant_));
  if (is_constant()) return largest;
  for (const auto& term : *polynomial_->terms) {
    largest = std::max(largest, std::fabs(static_cast<long double>(term.second)));
  }
  return largest;
}

std::size_t Size::hash() const {
  return std::hash<const void*>()(polynomial_) ^ static_cast<std::size_t>(constant_);
}

Size operator+(Size a, Size b) {
  SizeTable* table = SizeAlgebra::TableOf({a, b});
  if (table == nullptr) return Checked(Add(*a.constant(), *b.constant()));
  if (a == 0 || b == 0) return a == 0 ? b : a;
  Terms sum = SizeAlgebra::TermsOf(a);
  for (const auto& [atoms, coefficient] : SizeAlgebra::TermsOf(b)) {
    sum[atoms] = Checked(Add(sum[atoms], coefficient));
  }
  return SizeAlgebra::FromTerms(table, std::move(sum));
}

Size operator-(Size a, Size b) { return a == b ? 0 : a + (b * -1); }

Size operator*(Size a, Size b) {
  SizeTable* table = SizeAlgebra::TableOf({a, b});
  if (table == nullptr) return Checked(Multiply(*a.constant(), *b.constant()));
  if (a == 1 || b == 1) return a == 1 ? b : a;
  // Multiplying sums out would take exponential time over many axes.
  constexpr int kLongest = 1024;
  if (a.length() < b.length()) std::swap(a, b);
  if (b.length() > 2 && a.length() > kLongest / b.length()) return Grouped(a) * b;
  Terms product;
  for (const auto& [left, x] : SizeAlgebra::TermsOf(a)) {
    for (const auto& [right, y] : SizeAlgebra::TermsOf(b)) {
      std::vector<int> atoms;
      std::ranges::merge(left, right, std::back_inserter(atoms));
      product[atoms] = Checked(Add(product[atoms], Multiply(x, y)));
    }
  }
  return SizeAlgebra::FromTerms(table, std::move(product));
}

Size FloorDiv(Size a, Size b) {
  SizeTable* table = SizeAlgebra::TableOf({a, b});
  if (table == nullptr) return Checked(Divide(*a.constant(), *b.constant()));
  if (b == 0) return 0;

  // Terms that a one-term divisor divides exactly come out: (6*n + 1) / 2 is 3*n + 1 / 2.
  Terms exact;
  Terms rest = SizeAlgebra::TermsOf(a);
  if (const Terms divisor = SizeAlgebra::TermsOf(b); divisor.size() == 1 && b.min() > 0) {
    const auto& [factors, scale] = *divisor.begin();
    for (auto& [atoms, coefficient] : rest) {
      if (coefficient % scale != 0 || !std::ranges::includes(atoms, factors)) continue;
      std::vector<int> remaining;
      std::ranges::set_difference(atoms, factors, std::back_inserter(remaining));
      exact[remaining] = coefficient / scale;
      coefficient = 0;
    }
  }
  a = SizeAlgebra::FromTerms(table, std::move(rest));
  const long double largest = std::max(-a.min(), a.max());
  Atom atom{.kind = Atom::kFloorDiv, .operands = {a, b}, .min = -largest, .max = largest};
  if (b.min() > 0) {
    atom.min = std::floor(a.min() / (a.min() < 0 ? b.min() : b.max()));
    atom.max = std::floor(a.max() / (a.max() < 0 ? b.max() : b.min()));
  }
  return SizeAlgebra::FromTerms(table, std::move(exact)) + SizeAlgebra::FromAtom(table, atom);
}

Size FloorMod(Size a, Size b) { return a - (b * FloorDiv(a, b)); }

Size CeilDiv(Size a, Size b) { return FloorDiv(a + b - 1, b); }

namespace {

// The bounds come first, since the difference of a huge constant and a size can overflow.
bool IsAtMost(Size a, Size b) {
  if (a.max() <= b.min()) return true;
  return !a.is_constant() && !b.is_constant() && (b - a).min() >= 0;
}

}  // namespace

Size Min(Size a, Size b) {
  if (IsAtMost(a, b)) return a;
  if (IsAtMost(b, a)) return b;
  return SizeAlgebra::FromAtom(SizeAlgebra::TableOf({a, b}), {.kind = Atom::kMin,
                                                              .operands = {a, b},
                                                              .min = std::min(a.min(), b.min()),
                                                              .max = std::min(a.max(), b.max())});
}

Size Max(Size a, Size b) {
  if (IsAtMost(a, b)) return b;
  if (IsAtMost(b, a)) return a;
  return SizeAlgebra::FromAtom(SizeAlgebra::TableOf({a, b}), {.kind = Atom::kMax,
                                                              .operands = {a, b},
                                                              .min = std::max(a.min(), b.min()),
                                                              .max = std::max(a.max(), b.max())});
}

Size Product(const Sizes& sizes) {
  if (std::ranges::count(sizes, Size(0)) > 0) return 0;
  Size product = 1;
  for (const Size size : sizes) product = product * size;
  return product;
}

Size Grouped(Size size) {
  if (size.length() <= 2) return size;
  return SizeAlgebra::FromAtom(
      SizeAlgebra::TableOf({size}),
      {.kind = Atom::kGroup, .operands = {size}, .min = size.min(), .max = size.max()});
}

Size Equal(Size a, Size b) {
  if (a == b) return 1;
  if (a.max() < b.min() || b.max() < a.min()) return 0;
  const Size difference = a - b;
  if (difference.min() > 0 || difference.max() < 0) return 0;
  return SizeAlgebra::FromAtom(SizeAlgebra::TableOf({difference}),
                               {.kind = Atom::kIsZero, .operands = {difference}, .max = 1});
}

Size Less(Size a, Size b) {
  if (a.max() < b.min()) return 1;
  if (IsAtMost(b, a)) return 0;
  const Size difference = a - b;
  if (difference.max() < 0) return 1;
  return SizeAlgebra::FromAtom(SizeAlgebra::TableOf({difference}),
                               {.kind = Atom::kIsNegative, .operands = {difference}, .max = 1});
}

Size Select(Size condition, Size if_true, Size if_false) {
  if (condition.is_constant() || if_true == if_false) return condition == 0 ? if_false : if_true;
  return SizeAlgebra::FromAtom(SizeAlgebra::TableOf({condition}),
                               {.kind = Atom::kSelect,
                                .operands = {condition, if_true, if_false},
                                .min = std::min(if_true.min(), if_false.min()),
                                .max = std::max(if_true.max(), if_false.max())});
}

std::ostream& operator<<(std::ostream& out, Size size) { return out << SizeAlgebra::Text(size); }

std::ostream& operator<<(std::ostream& out, const Sizes& sizes) {
  return out << '(' << internal::Join(sizes) << ')';
}

Size SizeTable::NewSymbol(std::int64_t min, std::int64_t max) {
  Atom atom;
  atom.min = min;
  atom.max = max;
  return SizeAlgebra::FromAtom(this, atom);
}

std::vector<int> SizeTable::SymbolsIn(const Sizes& sizes) const {
  std::set<int> seen;
  for (Sizes pending = sizes; !pending.empty();) {
    const Size size = pending.back();
    pending.pop_back();
    if (size.is_constant()) continue;
    for (const auto& term : *size.polynomial_->terms) {
      for (const int atom : term.first) {
        if (!seen.insert(atom).second) continue;
        std::ranges::copy(atoms_[atom].operands, std::back_inserter(pending));
      }
    }
  }
  std::erase_if(seen, [&](int atom) { return atoms_[atom].kind != Atom::kSymbol; });
  return {seen.begin(), seen.end()};
}

std::int64_t SizeValues::Evaluate(Size size) const {
  if (size.is_constant()) return size.constant_;
  std::int64_t sum = 0;
  for (const auto& [atoms, coefficient] : *size.polynomial_->terms) {
    std::int64_t product = coefficient;
    for (const int atom : atoms) product = Multiply(product, atoms_[atom]);
    sum = Add(sum, product);
  }
  return sum;
}

std::int64_t SizeValues::operator()(Size size) const {
  if (size.is_constant()) return size.constant_;
  for (std::size_t i = 0; stale_ && i < atoms_.size(); ++i) {
    const Atom& atom = table_->atoms_[i];
    const std::int64_t a = Evaluate(atom.operands[0]);
    const std::int64_t b = Evaluate(atom.operands[1]);
    const std::array results = {
        atoms_[i],
        Divide(a, b),
        std::min(a, b),
        std::max(a, b),
        static_cast<std::int64_t>(a == 0),
        static_cast<std::int64_t>(a < 0),
        a != 0 ? b : Evaluate(atom.operands[2]),
        a,
    };
    const bool overflowed = a == kOverflow || (b == kOverflow && atom.kind != Atom::kSelect);
    atoms_[i] = overflowed ? kOverflow : results[atom.kind];
  }
  stale_ = false;
  return Checked(Evaluate(size));
}

std::vector<std::int64_t> SizeValues::operator()(const Sizes& sizes) const {
  std::vector<std::int64_t> values;
  values.reserve(sizes.size());
  for (const Size size : sizes) values.push_back((*this)(size));
  return values;
}

}  // namespace sluice::ir

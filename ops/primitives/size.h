// Integers that are known only when a plan is bound: the sizes of feeds, and arithmetic on them.
#ifndef SLUICE_OPS_PRIMITIVES_SIZE_H_
#define SLUICE_OPS_PRIMITIVES_SIZE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <vector>

namespace sluice::ir {

class SizeTable;
struct Polynomial;

// A constant, or an expression over the symbols of a SizeTable. Expressions are kept in a normal
// form, so that == tells whether two sizes are provably the same. A condition is a Size that is
// 0 or 1.
class Size {
 public:
  Size() = default;
  Size(std::int64_t constant) : constant_(constant) {}

  bool is_constant() const { return polynomial_ == nullptr; }
  std::optional<std::int64_t> constant() const {
    return is_constant() ? std::optional(constant_) : std::nullopt;
  }
  // The symbol's number, if this is a symbol and nothing more.
  std::optional<int> symbol() const;
  // Bounds that hold whatever the symbols are.
  long double min() const;
  long double max() const;
  // How large the expression is: its terms and factors, and the magnitude of its numbers.
  int length() const;
  long double largest_coefficient() const;
  std::size_t hash() const;

  friend bool operator==(const Size&, const Size&) = default;

 private:
  friend class SizeAlgebra;
  friend class SizeTable;
  friend class SizeValues;

  std::int64_t constant_ = 0;
  const Polynomial* polynomial_ = nullptr;
};

using Sizes = std::vector<Size>;

// Arithmetic that overflows 64 bits throws, now or when the size is evaluated.
Size operator+(Size a, Size b);
Size operator-(Size a, Size b);
Size operator*(Size a, Size b);
// Division by zero gives 0, so require a divisor that is not.
Size FloorDiv(Size a, Size b);
Size FloorMod(Size a, Size b);
Size CeilDiv(Size a, Size b);
Size Min(Size a, Size b);
Size Max(Size a, Size b);
Size Product(const Sizes& sizes);
// The same value as a single term, as if in brackets. Less can be proved of it, but it stays short.
Size Grouped(Size size);

Size Equal(Size a, Size b);
Size Less(Size a, Size b);
inline Size Not(Size condition) { return 1 - condition; }
inline Size LessEqual(Size a, Size b) { return Not(Less(b, a)); }
inline Size And(Size a, Size b) { return Min(a, b); }
inline Size Or(Size a, Size b) { return Max(a, b); }
Size Select(Size condition, Size if_true, Size if_false);

// Prints as in "4*s0 + 1", and a list as in "(s0, 3)".
std::ostream& operator<<(std::ostream& out, Size size);
std::ostream& operator<<(std::ostream& out, const Sizes& sizes);

// A sum of products of atoms. Each key is a sorted list of atoms, and maps to its coefficient.
using Terms = std::map<std::vector<int>, std::int64_t>;

struct Polynomial {
  SizeTable* table;
  const Terms* terms;
  long double min;
  long double max;
};

// Owns the symbols of one plan and the expressions over them. It is not changed once the plan is
// compiled.
class SizeTable {
 public:
  // No tensor has a dimension larger than this.
  static constexpr std::int64_t kMaxDimension = std::int64_t{1} << 56;

  SizeTable() = default;
  SizeTable(const SizeTable&) = delete;
  SizeTable& operator=(const SizeTable&) = delete;

  // A new symbol, which promises to stay within the bounds. Later symbols have higher numbers.
  Size NewSymbol(std::int64_t min = 0, std::int64_t max = kMaxDimension);

  // The numbers of the symbols that any of `sizes` depends on, in order.
  std::vector<int> SymbolsIn(const Sizes& sizes) const;
  // A number above that of every symbol so far.
  int end() const { return static_cast<int>(atoms_.size()); }

 private:
  friend class Size;
  friend class SizeAlgebra;
  friend class SizeValues;

  // What a polynomial cannot express. Its operands refer only to earlier atoms.
  struct Atom {
    enum Kind : std::uint8_t {
      kSymbol,
      kFloorDiv,
      kMin,
      kMax,
      kIsZero,
      kIsNegative,
      kSelect,
      kGroup
    };
    Kind kind = kSymbol;
    std::array<Size, 3> operands;
    long double min = 0;
    long double max = 0;
  };

  std::vector<Atom> atoms_;
  std::multimap<std::size_t, int> atoms_by_hash_;
  std::map<Terms, Polynomial> polynomials_;
};

// The values of a table's symbols in one run.
class SizeValues {
 public:
  explicit SizeValues(const SizeTable& table) : table_(&table), atoms_(table.atoms_.size()) {}

  std::int64_t symbol(int number) const { return atoms_[number]; }
  void Set(int number, std::int64_t value) {
    stale_ |= atoms_[number] != value;
    atoms_[number] = value;
  }

  // The symbols that the sizes depend on must have been set.
  std::int64_t operator()(Size size) const;
  std::vector<std::int64_t> operator()(const Sizes& sizes) const;

 private:
  std::int64_t Evaluate(Size size) const;

  const SizeTable* table_;
  mutable std::vector<std::int64_t> atoms_;
  mutable bool stale_ = true;
};

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_SIZE_H_

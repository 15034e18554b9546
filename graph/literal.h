#ifndef SLUICE_GRAPH_LITERAL_H_
#define SLUICE_GRAPH_LITERAL_H_

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "sluice/graph/dtype.h"

namespace sluice {

// What a scalar can be written as: a number, a bool or any kind of string.
template <typename T>
concept ScalarLiteral = Element<T> || (std::convertible_to<const T&, std::string_view> &&
                                       !std::same_as<T, std::nullptr_t>);

// A scalar or a braced list of literals, as in {{1, 2}, {3, 4}}, on its way into a Tensor. It
// refers to the expression it was written in, and must not outlive it.
class Literal {
 public:
  template <ScalarLiteral T>
  Literal(const T& value) : dtype_(Element<T> ? kDTypeOf<T> : DType::kString) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      text_ = value;
    } else if constexpr (kComplexes.contains(kDTypeOf<T>)) {
      real_ = value.real();
      imag_ = value.imag();
    } else if constexpr (kHalves.contains(kDTypeOf<T>)) {
      real_ = static_cast<float>(value);
    } else {
      real_ = value;
    }
  }
  Literal(std::initializer_list<Literal> list) : first_(std::data(list)), size_(list.size()) {}

  // A scalar's dtype; kUnknown for a list.
  DType dtype() const { return dtype_; }
  // A number's parts, in a type that holds those of every dtype exactly.
  long double real() const { return real_; }
  long double imag() const { return imag_; }
  // A string's bytes.
  std::string_view text() const { return text_; }
  // A list's items.
  const Literal* begin() const { return first_; }
  const Literal* end() const { return first_ + size_; }

 private:
  DType dtype_ = DType::kUnknown;
  long double real_ = 0;
  long double imag_ = 0;
  std::string_view text_;
  const Literal* first_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_LITERAL_H_

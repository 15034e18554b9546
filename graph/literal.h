#ifndef SLUICE_GRAPH_LITERAL_H_
#define SLUICE_GRAPH_LITERAL_H_

#include <complex>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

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
  // A number is held in the widest type of its kind.
  using Number = std::complex<long double>;
  using List = std::span<const Literal>;
  using Content = std::variant<Number, std::string_view, List>;

  template <ScalarLiteral T>
  Literal(const T& value) : dtype_(Element<T> ? kDTypeOf<T> : DType::kString) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      content_ = std::string_view(value);
    } else if constexpr (kHalves.contains(kDTypeOf<T>)) {
      content_ = Number(static_cast<float>(value));
    } else {
      content_ = Number(value);
    }
  }
  Literal(std::initializer_list<Literal> list) : content_(List(list.begin(), list.size())) {}

  // A scalar's dtype; kUnknown for a list.
  DType dtype() const { return dtype_; }
  const Content& content() const { return content_; }

 private:
  DType dtype_ = DType::kUnknown;
  Content content_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_LITERAL_H_

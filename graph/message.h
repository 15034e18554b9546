// Composes the text of errors. Internal to the library.
#ifndef SLUICE_GRAPH_MESSAGE_H_
#define SLUICE_GRAPH_MESSAGE_H_

#include <locale>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

#include "sluice/graph/error.h"

namespace sluice::internal {

// The parts as operator<< prints them, whatever the program's locale.
template <typename... Parts>
std::string Message(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return std::move(text).str();
}

// The elements of `range`, as operator<< prints them, with `separator` between them.
template <typename Range>
std::string Join(const Range& range, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& element : range) {
    text += Message(before, element);
    before = separator;
  }
  return text;
}

template <typename... Parts>
Error Failure(ErrorCode code, const Parts&... parts) {
  return {code, Message(parts...)};
}

template <typename... Parts>
Error InvalidArgument(const Parts&... parts) {
  return Failure(ErrorCode::kInvalidArgument, parts...);
}

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_MESSAGE_H_

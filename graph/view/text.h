// The text that reports and drawings share.
#ifndef SLUICE_GRAPH_VIEW_TEXT_H_
#define SLUICE_GRAPH_VIEW_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "sluice/graph/node.h"
#include "sluice/graph/view/profile.h"

namespace sluice::view {

// `bytes` as valid UTF-8 on one line: control characters and stray bytes become escapes such as \n.
std::string Printable(std::string_view bytes);

// Printable(bytes), ending in an ellipsis if it would have more than `length` characters.
std::string Shortened(std::string_view bytes, std::size_t length);

// Printable(bytes) as a JSON string, which is also safe inside a <script> element.
std::string JsonString(std::string_view bytes);

// As in "12.3 us" and "4.0 MB".
std::string Duration(double seconds);
std::string Bytes(double bytes);

// The node's name, after that of its function if it is in one.
std::string FullName(const Node& node);

// The full name of the node that names the step, and how many more it computes, as in "relu +2".
std::string Title(const Profile::Step& step);

// As in "pruned" or "fused".
std::string_view NameOf(Profile::Fate fate);

// One line that counts the nodes by fate, and gives the number of steps and the arena's size.
std::string Summary(const Profile& profile);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_TEXT_H_

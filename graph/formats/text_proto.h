// Messages in protobuf's text format.
#ifndef SLUICE_GRAPH_FORMATS_TEXT_PROTO_H_
#define SLUICE_GRAPH_FORMATS_TEXT_PROTO_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "google/protobuf/io/zero_copy_stream.h"
#include "google/protobuf/message.h"

namespace sluice::internal {

// Whether a file that starts with `start` is text. A UTF-8 byte-order mark is removed from `start`,
// and any other is an error.
bool SniffText(std::string_view& start);

enum class UnknownFields : std::uint8_t { kRefuse, kSkip };

// Throws with the line and column of the first mistake.
void ParseText(google::protobuf::io::ZeroCopyInputStream& stream, UnknownFields unknown,
               google::protobuf::Message& message);

// Parses a whole text file, skipping a byte-order mark and the fields that `message` lacks.
void ParseText(std::string_view text, google::protobuf::Message& message);

// Leaves out unknown fields, which have no names and could not be parsed again.
std::string PrintText(const google::protobuf::Message& message);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_TEXT_PROTO_H_

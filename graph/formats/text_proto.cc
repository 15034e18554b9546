#include "sluice/graph/formats/text_proto.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/graph/message.h"
#include "sluice/proto/meta_graph.pb.h"

namespace sluice::internal {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::TextFormat;

// Keeps the first error, which the parser would otherwise log.
struct FirstError : io::ErrorCollector {
  void RecordError(int line, io::ColumnNumber column, std::string_view message) override {
    constexpr std::size_t kLongest = 200;
    if (!text.empty()) return;
    text = Message("line ", line + 1, ", column ", column + 1, ": ", message.substr(0, kLongest));
  }

  std::string text;
};

// Text spells out the message in an Any, under TensorFlow's name for it.
struct AssetFinder : TextFormat::Finder {
  const google::protobuf::Descriptor* FindAnyType(const google::protobuf::Message& /*any*/,
                                                  const std::string& /*prefix*/,
                                                  const std::string& name) const override {
    return name == "tensorflow.AssetFileDef" ? proto::AssetFileDef::descriptor() : nullptr;
  }
};

}  // namespace

bool SniffText(std::string_view& start) {
  constexpr std::size_t kEnough = 1 << 16;
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InvalidArgument("it is UTF-16 text, and must be UTF-8");
  }
  absl::ConsumePrefix(&start, "\xEF\xBB\xBF");
  // Every binary node has a control character, the tag of its op, right after its name.
  return std::ranges::none_of(start.substr(0, kEnough), [](unsigned char byte) {
    return byte < ' ' && !absl::ascii_isspace(byte);
  });
}

void ParseText(io::ZeroCopyInputStream& stream, UnknownFields unknown,
               google::protobuf::Message& message) {
  FirstError error;
  const AssetFinder finder;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetFinder(&finder);
  parser.AllowUnknownField(unknown == UnknownFields::kSkip);
  parser.SetRecursionLimit(io::CodedInputStream::GetDefaultRecursionLimit());
  if (!parser.Parse(&stream, &message)) {
    throw InvalidArgument("it is not a text ", message.GetDescriptor()->name(),
                          ", or is truncated: ", error.text);
  }
}

void ParseText(std::string_view text, google::protobuf::Message& message) {
  SizeLimit().Spend(text.size());
  SniffText(text);
  io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  ParseText(stream, UnknownFields::kSkip, message);
}

std::string PrintText(const google::protobuf::Message& message) {
  TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);
  std::string text;
  if (!printer.PrintToString(message, &text)) {
    throw Failure(ErrorCode::kInternal, "protobuf could not write text");
  }
  return text;
}

}  // namespace sluice::internal

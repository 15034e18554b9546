// Uses Sluice between calls to another version of protobuf and of Abseil. See run.sh.
#include <absl/strings/str_cat.h>
#include <google/protobuf/wrappers.pb.h>
#include <sluice/sluice.h>

#include <string>

namespace sl = sluice;

int main() {
  const sl::Graph graph;
  sl::Square(sl::Constant(graph, 3), "nine");
  google::protobuf::BytesValue sent;
  sent.set_value(sl::SerializeGraph(graph, sl::GraphFormat::kText));
  google::protobuf::BytesValue received;
  if (!received.ParseFromString(sent.SerializeAsString())) return 1;
  const sl::Session session(sl::ParseGraph(received.value()));
  // The installation keeps ICU's encodings, and not its other data.
  const sl::Output text = sl::Constant(graph, "\x82\xa0");
  const sl::Operation decode =
      graph.AddNode({.op = "UnicodeDecode",
                     .inputs = {sl::Reshape(text, {1})},
                     .attrs = {{"input_encoding", std::string("Shift_JIS")}}});
  if (sl::Session(graph).Run(decode.output(1)).scalar<int>() != 0x3042) return 1;
  try {
    session.Run("ten");
  } catch (const sl::Error&) {
    return absl::StrCat(session.Run("nine").scalar<int>()) == "9" ? 0 : 1;
  }
  return 1;
}

#include "sluice/tools/cli/report.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "sluice/graph/message.h"
#include "utf8_validity.h"

namespace sluice::cli {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;
using internal::Message;

// Names come from files, and may hold any bytes, the terminal's control codes among them.
std::string Printable(const std::string& text) {
  const bool is_plain =
      utf8_range::IsStructurallyValid(text) && std::ranges::none_of(text, absl::ascii_iscntrl);
  return is_plain ? text : absl::CHexEscape(text);
}

void PrintSection(const Section& section, std::ostream& out) {
  constexpr std::size_t kWidestColumn = 48;
  out << '\n' << Printable(section.title) << ':' << (section.rows.empty() ? " none\n" : "\n");
  std::size_t width = 0;
  for (const Row& row : section.rows) {
    if (row.name.size() <= kWidestColumn) width = std::max(width, row.name.size());
  }
  for (const Row& row : section.rows) {
    out << "  " << Printable(row.name)
        << std::string(width - std::min(width, row.name.size()) + 2, ' ');
    if (row.is_tensor) out << row.dtype << ' ' << row.shape << (row.note.empty() ? "" : ", ");
    if (row.count && row.note.empty()) out << *row.count;
    out << Printable(row.note) << '\n';
  }
}

Value& Field(Struct& object, const std::string& key) {
  return (*object.mutable_fields())[Printable(key)];
}

void Encode(const Row& row, Struct& object) {
  Field(object, "name").set_string_value(Printable(row.name));
  if (row.count) Field(object, "count").set_number_value(static_cast<double>(*row.count));
  if (!row.note.empty()) Field(object, "note").set_string_value(Printable(row.note));
  if (!row.is_tensor) return;
  Field(object, "dtype").set_string_value(Message(row.dtype));
  Value& shape = Field(object, "shape");
  if (!row.shape.has_rank()) return shape.set_null_value(google::protobuf::NULL_VALUE);
  auto& sizes = *shape.mutable_list_value();
  for (const std::int64_t size : row.shape.dims())
    sizes.add_values()->set_number_value(static_cast<double>(size));
}

}  // namespace

void PrintText(const Report& report, std::ostream& out) {
  out << report.headline << '\n';
  for (const Section& section : report.sections) PrintSection(section, out);
  if (!report.command.empty()) out << "\nTo start from:\n  " << Printable(report.command) << '\n';
}

void PrintJson(const Report& report, std::ostream& out) {
  Struct root;
  for (const Section& section : report.sections) {
    Struct* object = &root;
    for (const std::string& key : std::span(section.path).first(section.path.size() - 1)) {
      object = Field(*object, key).mutable_struct_value();
    }
    auto& rows = *Field(*object, section.path.back()).mutable_list_value();
    for (const Row& row : section.rows) Encode(row, *rows.add_values()->mutable_struct_value());
  }
  if (!report.command.empty()) Field(root, "command").set_string_value(Printable(report.command));
  std::string json;
  if (const auto status = google::protobuf::json::MessageToJsonString(root, &json); !status.ok()) {
    throw internal::Failure(ErrorCode::kInternal, status.message());
  }
  out << json << '\n';
}

}  // namespace sluice::cli

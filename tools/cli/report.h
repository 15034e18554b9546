// What `inspect` finds, and its two printed forms.
#ifndef SLUICE_TOOLS_CLI_REPORT_H_
#define SLUICE_TOOLS_CLI_REPORT_H_

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "sluice/graph/dtype.h"
#include "sluice/graph/shape.h"

namespace sluice::cli {

struct Row {
  std::string name;
  // Whether the row is about a tensor, and if so its type.
  bool is_tensor = false;
  DType dtype = DType::kUnknown;
  Shape shape = Shape::Unknown();
  std::optional<std::size_t> count;
  std::string note;
};

struct Section {
  // The fields that lead to the rows in JSON.
  std::vector<std::string> path;
  std::string title;
  std::vector<Row> rows;
};

struct Report {
  std::string headline;
  std::vector<Section> sections;
  // A command line that runs the model, if one can be guessed.
  std::string command;
};

void PrintText(const Report& report, std::ostream& out);
void PrintJson(const Report& report, std::ostream& out);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_REPORT_H_

// Keeps the table in docs/ops.md equal to the registry.
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/op_def.h"
#include "sluice/ops/backward_pass.h"

namespace sluice {
namespace {

constexpr std::string_view kHeading = "| Op | Inputs | Outputs | Gradient |\n|---|---|---|---|\n";

std::string Names(const std::vector<ArgDef>& args) {
  std::string names;
  for (const ArgDef& arg : args) {
    names += (names.empty() ? "" : ", ") + arg.name +
             (arg.is_list || !arg.count_attr.empty() ? "..." : "");
  }
  return names;
}

std::string Read(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// `page` with the table at its end made anew.
std::string Updated(const std::string& page) {
  std::ostringstream text;
  text << page.substr(0, page.find(kHeading)) << kHeading;
  for (const OpDef* op : internal::AllOps()) {
    const std::string gradient = !op->gradient           ? "none: " + op->no_gradient
                                 : internal::IsFlat(*op) ? "zero"
                                                         : "yes";
    text << "| `" << op->name << "` | " << Names(op->inputs) << " | " << Names(op->outputs) << " | "
         << gradient << " |\n";
  }
  return text.str();
}

TEST_CASE("docs/ops.md lists the registry") {
  INFO("to update it: tools/bazel run //tests/ops:ops_test -- '[update_page]'");
  const std::string page = Read("docs/ops.md");
  const bool is_current = page == Updated(page);
  CHECK(is_current);
}

TEST_CASE("update docs/ops.md", "[.update_page]") {
  const char* const root =
      std::getenv("BUILD_WORKSPACE_DIRECTORY");  // NOLINT(concurrency-mt-unsafe)
  REQUIRE(root != nullptr);
  const auto path = std::filesystem::path(root) / "docs/ops.md";
  const std::string page = Updated(Read(path));
  CHECK((std::ofstream(path) << page).good());
}

}  // namespace
}  // namespace sluice

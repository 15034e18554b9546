// What is drawn, as DOT shows it. tests/page has the page and SVG.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <string_view>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::CheckFails;

std::string Dot(const Graph& graph, const DrawOptions& options = {}) {
  return Drawing(graph, DrawingFormat::kDot, options);
}

int Count(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

// Returns the loss of six layers.
Output Layers(const Graph& g) {
  Output x = Placeholder(g, DType::kFloat32, {-1, 8}, "x");
  for (int i = 0; i < 6; ++i) {
    const Scope layer = g.NameScope("layer");
    x = Tanh(
        MatMul(x, Variable(Constant(g, Tensor::Zeros(DType::kFloat32, {8, 8})), {.name = "w"})));
  }
  return ReduceSum(x);
}

TEST_CASE("Scopes are clusters, edges have types, and variables are lines in their users") {
  const Graph g;
  Layers(g);
  const std::string dot = Dot(g);
  CHECK(Count(dot, "subgraph cluster") == 6 + 1);
  CHECK(Count(dot, " -> ") == 13);
  CHECK(Count(dot, R"(label=" float32 ?×8")") == 13);
  CHECK_THAT(dot, ContainsSubstring(R"(label="MatMul\nlayer_2/w  float32 8×8")"));
}

TEST_CASE("A depth closes boxes, and repeated scopes share one") {
  const Graph g;
  Layers(g);
  const std::string top = Dot(g, {.depth = 1});
  CHECK(Count(top, "subgraph") == 0);
  CHECK_THAT(top, ContainsSubstring("layer … layer_5") && !ContainsSubstring("Tanh"));
  CHECK_THAT(Dot(g, {.depth = 2}),
             ContainsSubstring(R"(label="layer_3\n)") && !ContainsSubstring("Tanh"));
}

TEST_CASE("Blocks that repeat are found without scopes") {
  const Graph g;
  Output x = Tanh(Placeholder(g, DType::kFloat32, {3}, "x"));
  for (int i = 0; i < 8; ++i) x = Tanh(x + Sin(Exp(x)));
  ReduceSum(x);
  CHECK_THAT(Dot(g, {.depth = 1}), ContainsSubstring(R"(Exp … Tanh_8\n32 nodes)"));
  CHECK_THAT(Dot(g, {.depth = 2}), ContainsSubstring(R"(Exp_2 … Tanh_3\n4 nodes)"));
}

TEST_CASE("A focus keeps what a node depends on and feeds, within a radius") {
  const Graph g;
  Layers(g);
  const std::string near = Dot(g, {.focus = "layer_2/Tanh:0", .radius = 1});
  CHECK(Count(near, " -> ") == 2);
  CHECK_THAT(near, ContainsSubstring("layer_3") && !ContainsSubstring("layer_1"));
  CHECK_THAT(Dot(g, {.focus = "layer_2/Tanh"}), ContainsSubstring("layer_1"));
  CheckFails([&] { Dot(g, {.focus = "layer_2/Tan"}); }, {"layer_2/Tanh"});
}

TEST_CASE("Gradients, updates and initializers stand aside until a depth is given") {
  const Graph g;
  const Output loss = Layers(g);
  const Variable extra(g, 1.F);
  extra.AssignSub(Gradients(loss * extra, {extra}).at(0).value());
  GlobalVariablesInitializer(g);
  const std::string dot = Dot(g);
  for (const std::string part : {"gradients", "updates", "initializers"}) {
    CHECK_THAT(dot, ContainsSubstring("[label=\"" + part + "\\n"));
  }
  CHECK_THAT(dot, !ContainsSubstring("Assign") && !ContainsSubstring("style=dashed"));
  CHECK_THAT(Dot(g, {.depth = 9}),
             ContainsSubstring("AssignSub") && ContainsSubstring("style=dashed"));
}

TEST_CASE("A page summarises weights, and names the line that made a node") {
  const Graph g;
  const std::string empty = Drawing(g, DrawingFormat::kHtml);
  const int line = __LINE__ + 1;
  Constant(g, std::vector<float>(1'000'000, 0.25F));
  const std::string page = Drawing(g, DrawingFormat::kHtml);
  CHECK(page.size() < empty.size() + 1000);
  CHECK(Count(page, "float32 1000000, from 0.25 to 0.25, mean 0.25") == 1);
  CHECK(Count(page, "draw_test.cc:" + std::to_string(line)) == 1);
}

TEST_CASE("A drawing's format follows its file's name") {
  const testing::ScratchFolder folder;
  const Graph g;
  Layers(g);
  Draw(g, folder / "a.DOT");
  CHECK(folder.Read("a.DOT") == Dot(g));
  Draw(g, folder / "a.html");
  CHECK(folder.Read("a.html").starts_with("<!doctype html>"));
  CheckFails([&] { Draw(g, folder / "a.png"); }, {"a.png", ".svg"});
  CheckFails([&] { Draw(g, folder / "missing/a.dot"); }, {"missing/a.dot"});
  CheckFails([&] { Dot(g, {.plan = true}); }, {"ProfileRuns"});
}

TEST_CASE("A long chain, or a name with very many scopes, is drawn in few shapes") {
  const Graph g;
  std::string deep;
  for (int i = 0; i < 50'000; ++i) deep += "a/";
  Output x = Placeholder(g, DType::kFloat32, {}, deep + "x");
  for (int i = 0; i < 20'000; ++i) x = Tanh(x);
  CHECK(Count(Dot(g), " -> ") < 300);
  CheckFails([&] { Drawing(g, DrawingFormat::kSvg, {.depth = 9}); }, {"20001", "smaller depth"});
}

}  // namespace
}  // namespace sluice

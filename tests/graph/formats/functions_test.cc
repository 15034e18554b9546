#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/graph_state.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/arithmetic.h"
#include "sluice/ops/control_flow.h"
#include "sluice/ops/sources.h"
#include "sluice/ops/variable.h"

namespace sluice {
namespace {

using Catch::Matchers::ContainsSubstring;

// A graph whose function `f` has the float parameter `x` and the result `y`.
Graph WithFunction(const std::string& body) {
  if (internal::FindOp("Several") == nullptr) {
    internal::RegisterOp({.name = "Several",
                          .outputs = {"many: N * float32", "last: int32"},
                          .infer = [](Node&) {}});
  }
  return ParseGraph(R"(versions { producer: 30 } library { function {
      signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT }
                  output_arg { name: 'y' type: DT_FLOAT } })" +
                    body + "}}");
}

TEST_CASE("a function's edges go by the names of output arguments") {
  const Graph graph = WithFunction(R"(
      node_def { name: 'use' op: 'X' input: ['s:last:0', 's:many:1', 's:many', 'x', '^s'] }
      node_def { name: 's' op: 'Several' attr { key: 'N' value { i: 2 } } }
      ret { key: 'y' value: 's:many:1' }
      control_ret { key: 'done' value: 'use' })");
  const Function& function = *graph.state().FindFunction("f");
  REQUIRE(function.nodes.size() == 3);
  const Node* x = function.nodes[0];
  const Node* s = function.nodes[1];
  const Node* use = function.nodes[2];
  CHECK(function.parameters == std::vector{x});
  CHECK(x->outputs[0].dtype == DType::kFloat32);
  CHECK(x->outputs[0].shape == Shape::Unknown());
  CHECK(use->inputs == std::vector<Edge>{{s, 2}, {s, 1}, {s, 0}, {s, 1}, {x, 0}});
  CHECK(use->control_inputs == std::vector{s});
  CHECK(function.results == std::vector<Edge>{{s, 1}});
  CHECK(function.effects == std::vector{use});
  CHECK(graph.operations().empty());
}

TEST_CASE("a function that cannot be resolved loads, saves, and says why") {
  const auto [body, reason] = GENERATE(table<std::string, std::string>({
      {"node_def { name: 's' op: 'Several' attr { key: 'N' value { placeholder: 'M' } } }"
       "ret { key: 'y' value: 's:last:0' }",
       "attribute 'N'"},
      {"node_def { name: 's' op: 'Several' attr { key: 'N' value { i: 1 } } }"
       "ret { key: 'y' value: 's:many:1' }",
       "no output 'many:1'"},
      {"node_def { name: 's' op: 'X' input: 's:z:0' } ret { key: 'y' value: 'x' }", "cycle"},
      {"node { ret: 'y' op: 'Neg' arg: 'x' }", "before 1.0"},
  }));
  const Graph graph = ParseGraph(SerializeGraph(WithFunction(body)));
  const Function& function = *graph.state().FindFunction("f");
  CHECK(function.parameters.size() == 1);
  REQUIRE(function.results.size() == 1);
  CHECK(function.results[0].node->def == nullptr);
  CHECK_THAT(function.results[0].node->name, ContainsSubstring(reason));
}

TEST_CASE("functions follow those they use, and may be recursive") {
  const Graph graph = ParseGraph(R"(versions { producer: 30 } library {
      function { signature { name: 'outer' }
                 node_def { name: 'n' op: 'X' attr { key: 'f' value { func { name: 'inner' } } } } }
      function { signature { name: 'inner' } node_def { name: 'n' op: 'inner' } } })");
  const std::vector<const Function*> functions = graph.state().functions();
  REQUIRE(functions.size() == 2);
  CHECK(functions[0]->name == "inner");
}

TEST_CASE("functions built on a loaded graph are saved beside its own") {
  const Graph first;
  const Output flag = Placeholder(first, DType::kBool, {}, "flag");
  const Variable v(first, 1.F);
  If(flag, [&] { return Outputs{v.AssignAdd(1)}; }, [&] { return Outputs{v * 2}; });

  const Graph second = ParseGraph(SerializeGraph(first));
  const auto constant = [&] { return Outputs{Constant(second, 1)}; };
  If(second["flag"], constant, constant);

  const Graph third = ParseGraph(SerializeGraph(second));
  CHECK(third.state().functions().size() == 4);
  const std::string& name = third.operation("If").node().attr<FunctionName>("then_branch").name;
  const Function& branch = *third.state().FindFunction(name);
  REQUIRE(branch.effects.size() == 1);
  CHECK(branch.effects[0]->op == "AssignAddVariableOp");
  CHECK(branch.effects[0]->inputs[0].node == branch.parameters.at(0));
}

}  // namespace
}  // namespace sluice

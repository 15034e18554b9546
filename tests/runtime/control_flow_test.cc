#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_predicate.hpp>
#include <string_view>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckFails;

// Each test runs on the graph as it was built, and again as it loads from a file.
struct Runs {
  Tensor Result(const Output& fetch, const Tensor& fed) const {
    const Graph loaded = ParseGraph(SerializeGraph(g));
    std::vector<Tensor> results;
    for (const Graph& graph : {g, loaded}) {
      const Session session(graph);
      session.Run(GlobalVariablesInitializer(graph));
      results.push_back(session.Run(fetch.name(), {{"n", fed}}));
    }
    CHECK(results[0] == results[1]);
    return results[0];
  }

  // Runs `body` for i in [0, limit), and gives the last value.
  static Output Repeat(const Output& limit, const Operand& start,
                       const std::function<Output(const Output& i, const Output& value)>& body,
                       const WhileOptions& options = {}) {
    return While([&](const Outputs& v) { return v[0] < limit; },
                 [&](const Outputs& v) { return Outputs{v[0] + 1, body(v[0], v[1])}; },
                 {Constant(limit.graph(), 0), start}, options)[1];
  }

  Graph g;
  Output n = Placeholder(g, DType::kInt32, {}, "n");
};

TEST_CASE_METHOD(Runs, "Only the branch that is taken runs") {
  const Output y =
      If(Equal(n, 0), [&] { return Outputs{n - 1}; }, [&] { return Outputs{FloorDiv(12, n)}; })[0];
  CHECK(Result(y, 0) == Tensor(-1));
  CHECK(Result(y, 4) == Tensor(3));
}

TEST_CASE_METHOD(Runs, "Branches may differ in size and in rank") {
  const Output sized =
      If(n > 2, [&] { return Outputs{Range(0, n)}; }, [&] { return Outputs{Stack({n})}; })[0];
  const Output ranked = If(n > 2, [&] { return Outputs{sized}; }, [&] { return Outputs{n}; })[0];
  CHECK(Result(sized * 2, 3) == Tensor{0, 2, 4});
  CHECK(Result(sized * 2, 2) == Tensor{4});
  CHECK(Result(ranked, 3) == Tensor{0, 1, 2});
  CHECK(Result(ranked, 2) == Tensor(2));
}

TEST_CASE_METHOD(Runs, "Loops and branches nest") {
  const Output steps = While([&](const Outputs& v) { return v[0] > 1; },
                             [&](const Outputs& v) {
                               const Output next = If(
                                   Equal(v[0] % 2, 0), [&] { return Outputs{FloorDiv(v[0], 2)}; },
                                   [&] { return Outputs{3 * v[0] + 1}; })[0];
                               return Outputs{next, v[1] + 1};
                             },
                             {n, 0})[1];
  CHECK(Result(steps, 27) == Tensor(111));
  CHECK(Result(steps, 1) == Tensor(0));

  const Output triangle = Repeat(n, 0, [&](const Output& i, const Output& total) {
    return Repeat(i, total, [&](const Output& j, const Output& sum) { return sum + j * n; });
  });
  CHECK(Result(triangle, 5) == Tensor(50));
}

TEST_CASE_METHOD(Runs, "Loop values may swap and grow") {
  const Outputs pair =
      While([&](const Outputs& v) { return v[1] < n; },
            [&](const Outputs& v) { return Outputs{v[1], v[0] + v[1]}; }, {Constant(g, 0), 1});
  CHECK(Result(Stack({pair[0], pair[1]}), 50) == Tensor{34, 55});

  const auto append = [](const Output& i, const Output& list) {
    return Concat({list, Stack({i * i})}, 0);
  };
  const Output squares = Repeat(n, {-1}, append, {.shapes = {{}, {-1}}});
  CHECK(Result(squares, 4) == Tensor{-1, 0, 1, 4, 9});
  CHECK(Result(squares, 0) == Tensor{-1});
  CheckFails([&] { Repeat(n, {-1}, append); }, {"loop value 1", "(1)", "(2)"});

  const Output text = Repeat(n, "", [](const Output&, const Output& s) { return s + "ab"; });
  CHECK(Result(text, 3) == Tensor("ababab"));
}

TEST_CASE_METHOD(Runs, "An iteration sees the writes of the earlier ones") {
  const Variable product(g, 1);
  const Output last = Repeat(n, 0, [&](const Output& i, const Output& /*value*/) {
    If(
        i > 0, [&] { return Outputs{product.Assign(product * (i + 1))}; },
        [&] { return Outputs{i}; });
    return i;
  });
  const Output read = [&] {
    const Scope after = g.ControlDependencies({last});
    return product.Read();
  }();
  CHECK(Result(read, 5) == Tensor(120));
}

TEST_CASE_METHOD(Runs, "A size that depends on values carries into later work") {
  const Output x = Constant(g, {5, 1, 8, 3});
  const Output picked = Gather(x, Squeeze(Where(x > n), {1}));
  const Output y = picked * ShapeOf(picked)[0];
  const Session session(g);
  for (int round = 0; round < 2; ++round) {
    CHECK(session.Run(y, {{n, 2}}) == Tensor{15, 24, 9});
    CHECK(session.Run(y, {{n, 7}}) == Tensor{8});
    CHECK(session.Run(y, {{n, 9}}).shape() == Shape{0});
  }
  const Output total = Repeat(
      n, 0, [&](const Output& i, const Output& sum) { return sum + NumElements(Where(x > i)); });
  CHECK(Result(total, 4) == Tensor(4 + 3 + 3 + 2));
}

TEST_CASE_METHOD(Runs, "Mistakes in control flow are errors") {
  Output leaked;
  If(n > 0, [&] { return Outputs{leaked = n + 1}; }, [&] { return Outputs{n}; });
  CheckFails([&] { leaked + 1; }, {"only inside a branch or loop body"});
  CheckFails([&] { If(n > 0, [&] { return Outputs{n}; }, [&] { return Outputs{n / 2}; }); },
             {"int32", "float64"});
  CheckFails([&] { If(n > 0, [] { return Outputs{}; }, [] { return Outputs{}; }); },
             {"at least one result"});
  const Output x = Constant(g, {1, 2});
  const Output sum = Repeat(n, 0, [&](const Output& i, const Output& s) { return s + x[i]; });
  const Session session(g);
  CheckFails([&] { session.Run(sum, {{n, 3}}); }, {"StridedSlice", "index 2 is not in [0, 2)"});
  CHECK(session.Run(sum, {{n, 2}}) == Tensor(3));
}

TEST_CASE("A TensorFlow 1 branch may clear the variable that chose it") {
  const Graph g = ParseGraph(R"(
    node{name:"v" op:"VariableV2" attr{key:"dtype" value{type:DT_BOOL}}
         attr{key:"shape" value{shape{}}}}
    node{name:"t" op:"Const" attr{key:"dtype" value{type:DT_BOOL}}
         attr{key:"value" value{tensor{dtype:DT_BOOL tensor_shape{} bool_val:true}}}}
    node{name:"v/Assign" op:"Assign" input:"v" input:"t"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"v/read" op:"Identity" input:"v"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"s" op:"Switch" input:"v/read" input:"v/read"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"st" op:"Identity" input:"s:1"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"sf" op:"Identity" input:"s:0"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"pid" op:"Identity" input:"v/read"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"f" op:"Const" input:"^st" attr{key:"dtype" value{type:DT_BOOL}}
         attr{key:"value" value{tensor{dtype:DT_BOOL tensor_shape{} bool_val:false}}}}
    node{name:"rs" op:"RefSwitch" input:"v" input:"pid"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"clear" op:"Assign" input:"rs:1" input:"f"
         attr{key:"T" value{type:DT_BOOL}}}
    node{name:"one" op:"Const" input:"^clear" attr{key:"dtype" value{type:DT_FLOAT}}
         attr{key:"value" value{tensor{dtype:DT_FLOAT tensor_shape{} float_val:1}}}}
    node{name:"two" op:"Const" input:"^sf" attr{key:"dtype" value{type:DT_FLOAT}}
         attr{key:"value" value{tensor{dtype:DT_FLOAT tensor_shape{} float_val:2}}}}
    node{name:"m" op:"Merge" input:"two" input:"one"
         attr{key:"T" value{type:DT_FLOAT}} attr{key:"N" value{i:2}}})");
  const Session session(g);
  session.Run(g["v/Assign"]);
  CHECK(session.Run(g["m"]) == Tensor(1.F));
  CHECK(session.Run(g["m"]) == Tensor(2.F));
}

TEST_CASE("A TensorFlow 1 branch in a loop fails only if it is taken, and with its own code") {
  const Graph g = ParseGraph(R"(
    node{name:"n" op:"Placeholder" attr{key:"dtype" value{type:DT_INT32}}}
    node{name:"v" op:"VariableV2" attr{key:"dtype" value{type:DT_BOOL}}
         attr{key:"shape" value{shape{}}}}
    node{name:"t" op:"Const" attr{key:"dtype" value{type:DT_BOOL}}
         attr{key:"value" value{tensor{dtype:DT_BOOL tensor_shape{} bool_val:true}}}}
    node{name:"p" op:"Cast" input:"n" attr{key:"SrcT" value{type:DT_INT32}}
         attr{key:"DstT" value{type:DT_BOOL}}}
    node{name:"te" op:"Enter" input:"t" attr{key:"T" value{type:DT_BOOL}}
         attr{key:"frame_name" value{s:"loop"}}}
    node{name:"pe" op:"Enter" input:"p" attr{key:"T" value{type:DT_BOOL}}
         attr{key:"frame_name" value{s:"loop"}} attr{key:"is_constant" value{b:true}}}
    node{name:"ve" op:"RefEnter" input:"v" attr{key:"T" value{type:DT_BOOL}}
         attr{key:"frame_name" value{s:"loop"}} attr{key:"is_constant" value{b:true}}}
    node{name:"go" op:"Merge" input:["te", "next"] attr{key:"T" value{type:DT_BOOL}}
         attr{key:"N" value{i:2}}}
    node{name:"test" op:"LoopCond" input:"go"}
    node{name:"gate" op:"Switch" input:["go", "test"] attr{key:"T" value{type:DT_BOOL}}}
    node{name:"s" op:"Switch" input:["gate:1", "pe"] attr{key:"T" value{type:DT_BOOL}}}
    node{name:"stop" op:"LogicalNot" input:"s:0"}
    node{name:"read" op:"LogicalAnd" input:["s:1", "ve"]}
    node{name:"m" op:"Merge" input:["stop", "read"] attr{key:"T" value{type:DT_BOOL}}
         attr{key:"N" value{i:2}}}
    node{name:"next" op:"NextIteration" input:"m" attr{key:"T" value{type:DT_BOOL}}}
    node{name:"last" op:"Exit" input:"gate:0" attr{key:"T" value{type:DT_BOOL}}})");
  const Session session(g);
  CHECK(session.Run("last", {{"n", 0}}) == Tensor(false));
  const auto is_about_v = [](const Error& error) {
    return error.code() == ErrorCode::kFailedPrecondition &&
           std::string_view(error.what()).find("'v' has not been initialized") !=
               std::string_view::npos;
  };
  CHECK_THROWS_MATCHES(session.Run("last", {{"n", 1}}), Error,
                       Catch::Matchers::Predicate<Error>(is_about_v));
}

}  // namespace
}  // namespace sluice

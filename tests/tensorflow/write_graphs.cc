// Writes the files that formats_test.py gives to TensorFlow.
//
//   write_graphs FOLDER    builds some graphs, and saves each as NAME.pb and NAME.pbtxt
//   write_graphs FROM TO   loads a graph and saves it again
//
// Each graph that is built takes the float32 vector "x" of length 3, has the node "init", and
// gives the tensors "y", "y_1" and so on.
#include <complex>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>

#include "sluice/sluice.h"

namespace sluice {
namespace {

Outputs Arithmetic(const Output& x) {
  const Graph& graph = x.graph();
  const Scope layer = graph.NameScope("layer");
  const Scope device = graph.OnDevice("CPU:0");
  const Output matrix = Constant(graph, {{1.F, 2.F, 3.F}, {4.F, 5.F, 6.F}});
  return {MatMul(matrix * x, matrix, {.transpose_b = true}), ReduceMean(Maximum(x, 1.5) - 1)};
}

Outputs Constants(const Output& x) {
  const Graph& graph = x.graph();
  Outputs values = {Constant(graph, {"no", "str\xFFings"}), Constant(graph, std::int8_t{-3}),
                    Constant(graph, std::complex(0.1, -2.0))};
  for (int number = 0; number <= static_cast<int>(DType::kUint64); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (!(kNumbers | DType::kBool).contains(dtype)) continue;
    values.push_back(Constant(graph, Tensor{{1, 0}, {1, 1}}.ConvertedTo(dtype)));
    values.push_back(Constant(graph, Tensor{1, 1, 1}.ConvertedTo(dtype)));
    values.push_back(Constant(graph, Tensor::Zeros(dtype, {0, 2})));
  }
  return values;
}

Outputs Variables(const Output& x) {
  const Variable sum(x.graph(), {1.F, 2.F, 3.F}, {.name = "sum"});
  const Variable scale(x.graph(), 2.F);
  return {sum.AssignAdd(x * scale)};
}

Outputs Branches(const Output& x) {
  const Graph& graph = x.graph();
  const Scope outer = graph.NameScope("Outer");
  const Variable taken(graph, 0.F);
  const auto count = [&] {
    taken.AssignAdd(1);
    return Outputs{x, x * 2};
  };
  const auto negate = [&] { return Outputs{-x, Constant(graph, {7.F, 8.F})}; };
  Outputs results = If(ReduceSum(x) > 0, count, negate);
  const Scope after = graph.ControlDependencies({results[0]});
  results.push_back(taken.Read());
  return results;
}

Outputs Loops(const Output& x) {
  const Variable total(x.graph(), 0.F);
  const auto step = [&](const Outputs& values) {
    total.AssignAdd(ReduceSum(values[1]));
    const Outputs next = If(
        values[0] < 2, [&] { return Outputs{values[1] + x}; },
        [&] { return Outputs{values[1] * 0.5}; });
    return Outputs{values[0] + 1, next[0]};
  };
  Outputs results = While([](const Outputs& values) { return values[0] < 4; }, step, {0, x});
  const Scope after = x.graph().ControlDependencies({results[0]});
  results.push_back(total.Read());
  return results;
}

// Differentiates a branch and a gather in a loop in a scan, twice.
Outputs LoopGradients(const Output& x) {
  const Variable table(x.graph(), {0.5F, -1.F, 2.F});
  const auto inner = [&](const Outputs& v) {
    const Output next = If(
        v[1] > 0, [&] { return Outputs{Sin(v[1] * x[v[0]])}; },
        [&] { return Outputs{v[1] * Gather(table, v[0])}; })[0];
    return Outputs{v[0] + 1, next};
  };
  const auto outer = [&](const Outputs& state, const Output& row) {
    return Outputs{While([](const Outputs& v) { return v[0] < 3; }, inner, {0, state[0] + row})[1]};
  };
  const Output y = Scan(outer, x, {0.5F})[0];
  const Output picked = Case(Cast(x[0], DType::kInt32),
                             {[&] { return Outputs{y}; }, [&] { return Outputs{Exp(y) * x}; }})[0];
  const auto slopes = Gradients(picked, {x, table});
  const Output mapped = Map([](const Output& row) { return Tanh(row) * row; }, x);
  const Output curvature = Gradients(Gradients(mapped, {x})[0].value(), {x})[0].value();
  return {picked, slopes[0].value(), slopes[1].value(), curvature};
}

// A step of each optimizer, on a dense and on a sparse gradient.
Outputs Training(const Output& x) {
  const Graph& graph = x.graph();
  Outputs results;
  const auto train = [&](const Optimizer& optimizer) {
    const Variable weights(RandomNormal(graph, {3, 4}, {.seed = 1}));
    const Variable table(RandomUniform(graph, {5, 3}, {.seed = 1}));
    const Output hidden = Dropout(LayerNorm(Gather(table, {4, 0, 4}) * x, 1, 0), 0.25, {.seed = 1});
    const Output loss = SoftmaxCrossEntropy({3, 0, 1}, MatMul(hidden, weights));
    const Scope after = graph.ControlDependencies({optimizer.Minimize(loss, {.clip_norm = 2})});
    results.insert(results.end(), {weights.Read(), table.Read()});
  };
  train(GradientDescent(0.1));
  train(Momentum(0.1, {.nesterov = true}));
  train(Adagrad(0.1));
  train(RmsProp(0.1, {.centered = true}));
  train(AdamW(0.1));
  return results;
}

void Write(const std::filesystem::path& stem, Outputs (*build)(const Output& x)) {
  const Graph graph;
  for (const Output& result : build(Placeholder(graph, DType::kFloat32, {3}, "x"))) {
    AddOp("Identity", {result}, {}, "y");
  }
  GlobalVariablesInitializer(graph);
  SaveGraph(graph, stem.string() + ".pb");
  SaveGraph(graph, stem.string() + ".pbtxt");
}

void WriteAll(const std::filesystem::path& folder) {
  Write(folder / "arithmetic", Arithmetic);
  Write(folder / "constants", Constants);
  Write(folder / "variables", Variables);
  Write(folder / "branches", Branches);
  Write(folder / "loops", Loops);
  Write(folder / "loop_gradients", LoopGradients);
  Write(folder / "training", Training);
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) try {
  if (argc == 2) {
    sluice::WriteAll(argv[1]);
  } else if (argc == 3) {
    sluice::SaveGraph(sluice::LoadGraph(argv[1]), argv[2]);
  } else {
    std::cerr << "usage: write_graphs FOLDER | write_graphs FROM TO\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

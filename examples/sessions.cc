// Builds a graph, runs it with and without feeds, and saves and loads it.
#include <sluice/sluice.h>

#include <iostream>

namespace sl = sluice;

int main() {
  // Building a node computes nothing: a handle knows only its name, shape and dtype.
  sl::Graph g;
  sl::Output x = sl::Constant(g, 5, "x");
  std::cout << x * 3 << '\n';  // prints Output("mul:0", shape=(), dtype=int32)

  sl::Session session(g);
  std::cout << session.Run(x * 3) << '\n';  // prints 15

  // A placeholder gets its value from each run.
  sl::Output a = sl::Placeholder(g, sl::DType::kFloat32, {3}, "a");
  sl::Output c = sl::Identity(a + sl::Constant(g, {1.F, 2.F, 3.F}), "c");
  std::cout << session.Run(c, {{a, {1.F, 2.F, 4.F}}}) << '\n';  // prints [2 4 7]
  try {
    session.Run(c);
  } catch (const sl::Error& error) {
    std::cout << error.what() << '\n';  // prints it must be fed
  }

  // Build once and run often. A prepared call is the fastest way.
  sl::Output rows = sl::Placeholder(g, sl::DType::kInt32, {-1, 2});
  auto sum = session.Prepare({.feeds = {rows}, .fetches = {sl::ReduceSum(rows, {.axes = 1})}});
  std::cout << sum({sl::Tensor{{1, 2}, {3, 4}}})[0] << '\n';  // prints [3 7]

  // These bytes are a GraphDef, which TensorFlow reads too. SaveGraph() puts them in a file.
  sl::Session loaded(sl::ParseGraph(sl::SerializeGraph(g)));
  std::cout << loaded.Run("c", {{"a", {0.F, 0.F, 0.F}}}) << '\n';  // prints [1 2 3]
}

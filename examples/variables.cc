// Makes variables, initializes and changes them, and shares them by name.
#include <sluice/sluice.h>

#include <iostream>

namespace sl = sluice;

int main() {
  sl::Graph g;
  sl::Variable y(sl::Constant(g, 5) * 3, {.name = "y"});
  std::cout << y << '\n';  // prints Variable("y", shape=(), dtype=int32, trainable=true)

  // A variable has no value in a Session until its initializer has run there.
  sl::Session session(g);
  std::cout << session.Run(sl::ReportUninitializedVariables(g)) << '\n';  // prints ["y"]
  session.Run(sl::GlobalVariablesInitializer(g));
  std::cout << session.Run(y) << '\n';  // prints 15

  // An assignment is a node too: it happens each time it is run.
  sl::Output grow = y.AssignAdd(10);
  session.Run(grow);
  std::cout << session.Run(grow) << '\n';  // prints 35

  // One variable may start from another.
  sl::Variable weights(sl::RandomNormal(g, {784, 200}, {.stddev = 0.35, .seed = 1}));
  sl::Variable twice(weights.InitializedValue() * 2);
  session.Run(sl::VariablesInitializer(g, {weights, twice}));
  std::cout << session.Run(sl::ReduceAll(sl::Equal(twice, weights * 2))) << '\n';  // prints true

  // In a reusing scope, the same code finds the variables that it made before.
  const auto layer = [&](bool reuse) {
    auto scope = sl::VariableScope(g, "layer", {.reuse = reuse});
    return sl::GetVariable(g, "w", {.shape = {2, 2}, .initializer = sl::HeNormal()});
  };
  sl::Variable first = layer(false);
  std::cout << first.name() << ' ' << (layer(true) == first) << '\n';  // prints layer/w 1
}

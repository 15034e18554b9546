// Differentiates a formula and a loop, and fits a line.
#include <sluice/sluice.h>

#include <iostream>

namespace sl = sluice;

int main() {
  sl::Graph g;
  sl::Variable a(g, 2.F);
  sl::Variable b(g, 3.F);
  sl::Session session(g);
  session.Run(sl::GlobalVariablesInitializer(g));

  // A gradient is more nodes, so it has gradients too.
  sl::Output slope = sl::Gradients(a * a * b, {a})[0].value();
  sl::Output curvature = sl::Gradients(slope, {a})[0].value();
  std::cout << session.Run(slope) << ' ' << session.Run(curvature) << '\n';  // prints 12 6

  // This loop runs until its product passes 100, which is a to the power 7.
  sl::Output power = sl::While([](const sl::Outputs& v) { return v[0] < 100; },
                               [&](const sl::Outputs& v) { return sl::Outputs{v[0] * a}; }, {a})[0];
  std::cout << session.Run(sl::Gradients(power, {a})[0].value()) << '\n';  // prints 448

  // An optimizer keeps its state in variables, so initialize again.
  sl::Output x = sl::Constant(g, {0.F, 1.F, 2.F, 3.F});
  sl::Output loss = sl::MeanSquaredError({-1, 4, 9, 14}, a * x + b);
  auto step = session.Prepare({.targets = {sl::Momentum(0.05).Minimize(loss)}});
  session.Run(sl::GlobalVariablesInitializer(g));
  for (int i = 0; i < 500; ++i) step();
  std::cout << session.Run(sl::Round(sl::Stack({a, b}))) << '\n';  // prints [5 -1]
}

// Trains a small model for two steps, and saves it in the folder argv[1] in each form. A copy of
// what one version wrote is in tests/saving/files, for all later ones to open.

#include <complex>
#include <filesystem>

#include "sluice/sluice.h"

namespace sl = sluice;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  const sl::Graph g;
  const sl::Output x = sl::Placeholder(g, sl::DType::kFloat32, {-1, 2}, "x");
  const sl::Variable table(sl::RandomNormal(g, {4, 2}, {.seed = 1}), {.name = "table"});
  const sl::Variable weights(g, {{0.5F, -1.F}, {2.F, 0.25F}}, {.name = "layer/weights"});
  const sl::Variable words(g, {"two", "", "words"}, {.name = "words"});
  const sl::Variable number(g, std::complex<double>(1, 2), {.name = "number", .trainable = false});

  const sl::Output hidden =
      sl::Tanh(sl::MatMul(x, weights) + sl::ReduceSum(sl::Gather(table, {3, 1, 3})));
  const sl::Output loss = sl::Identity(sl::ReduceMean(sl::Square(hidden - 0.5)), "loss");
  const sl::Operation train = sl::Group(g, {sl::Adam(0.1).Minimize(loss)}, "train");
  const sl::Outputs looped =
      sl::While([](const sl::Outputs& values) { return values[0] < 3; },
                [&](const sl::Outputs& values) {
                  return sl::Outputs{values[0] + 1, sl::Tanh(sl::MatMul(values[1], weights))};
                },
                {0, hidden});
  const sl::Output y = sl::Identity(looped[1], "y");
  g.AddToCollection("losses", loss);

  const sl::Session session(g);
  session.Run(sl::GlobalVariablesInitializer(g));
  for (int step = 0; step < 2; ++step) session.Run(train, {{x, {{1.F, 2.F}, {-1.F, 0.5F}}}});

  const sl::Saver saver(g);
  saver.Save(session, folder / "run/model", 2);
  saver.Export(
      session, folder / "export",
      {.signatures = {{"serving_default", {.inputs = {{"x", x}}, .outputs = {{"y", y}}}}}});
  sl::SaveGraph(sl::Freeze(session, {y}), folder / "frozen.pb");
}

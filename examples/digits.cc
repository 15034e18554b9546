// Trains a small convolutional net on handwritten digits, saves it, and runs the saved one.
//
//   digits [FOLDER]
//
// FOLDER gets the checkpoint, curves for TensorBoard, and graph.html, a drawing of the net. By
// default it is a temporary one.
#include <sluice/sluice.h>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>

#include "sluice/examples/convnet.h"
#include "sluice/examples/digit_table.h"
#include "sluice/examples/folder.h"

namespace sl = sluice;

constexpr int kEpochs = 20;
constexpr std::int64_t kBatch = 32;

int main(int argc, char** argv) try {
  const std::filesystem::path folder =
      examples::Folder(argc > 1 ? argv[1] : nullptr, "sluice-digits");
  const auto [data, held_out] = examples::DigitTable();

  sl::Graph g;
  const examples::ConvNet net(g, examples::Digits::kSide);
  const sl::Operation step = sl::Adam(0.002).Minimize(net.loss);

  sl::Session session(g);
  session.Run(sl::GlobalVariablesInitializer(g));
  const auto train = session.Prepare(
      {.feeds = {net.images, net.labels, net.training}, .fetches = {net.loss}, .targets = {step}});
  const auto test =
      session.Prepare({.feeds = {net.images, net.labels}, .fetches = {net.accuracy, net.guesses}});
  const sl::Tensor images = held_out.Images(0, held_out.size());
  const sl::Tensor labels = held_out.Labels(0, held_out.size());

  const sl::SummaryWriter curves(folder, g);
  float accuracy = 0;
  for (int epoch = 1; epoch <= kEpochs; ++epoch) {
    const std::int64_t batches = data.size() / kBatch;
    float loss = 0;
    for (std::int64_t first = 0; first < batches * kBatch; first += kBatch) {
      loss +=
          train({data.Images(first, kBatch), data.Labels(first, kBatch), true})[0].scalar<float>();
    }
    loss /= static_cast<float>(batches);
    accuracy = test({images, labels})[0].scalar<float>();
    curves.AddScalar("loss", loss, epoch);
    curves.AddScalar("accuracy", accuracy, epoch);
    std::cout << "epoch " << epoch << ": loss " << loss << ", held-out accuracy " << accuracy
              << '\n';
  }

  const std::filesystem::path saved = sl::Saver(g).Save(session, folder / "model");
  std::cout << "saved " << saved.string() << '\n';  // prints saved

  sl::Draw(g, folder / "graph.html", {.title = "Digits"});

  // The .meta file holds the graph, so another program needs none of the code above.
  const sl::Graph loaded = sl::LoadGraph(saved.string() + ".meta");
  sl::Session fresh(loaded);
  sl::Saver(loaded).Restore(fresh, saved);
  const bool is_same = fresh.Run("guesses", {{"images", images}}) == test({images, labels})[1];
  std::cout << "the restored model predicts " << (is_same ? "the same" : "differently")
            << '\n';  // prints predicts the same
  return is_same && accuracy >= 0.97 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Trains the net of examples/digits.cc on several workers, each with its own part of every batch.
// It saves after each epoch, and goes on from there with any number of workers.
//
//   mpirun -n 2 digits_worker [FOLDER]    or, as the only worker, digits_worker [FOLDER]
#include <sluice/runtime/workers/data_parallel.h>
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
  const sl::Workers workers;
  const bool is_first = workers.rank() == 0;
  const std::filesystem::path folder =
      examples::Folder(argc > 1 ? argv[1] : nullptr, "sluice-digits-workers");
  const auto [data, held_out] = examples::DigitTable();

  sl::Graph g;
  const examples::ConvNet net(g, examples::Digits::kSide);
  const sl::Variable epochs(g, 0, {.name = "epochs", .trainable = false});
  const sl::Output next_epoch = epochs.AssignAdd(1);
  const sl::Operation step = sl::DataParallel(sl::Adam(0.002)).Minimize(net.loss);

  sl::Session session(g);
  const sl::Saver saver(g);
  if (is_first) {
    const auto latest = sl::LatestCheckpoint(folder);
    latest ? saver.Restore(session, *latest) : void(session.Run(sl::GlobalVariablesInitializer(g)));
    std::cout << workers.count() << " workers start from "
              << (latest ? latest->string() : "random weights") << '\n';
  }
  session.Run(sl::BroadcastVariables(g));

  const auto train =
      session.Prepare({.feeds = {net.images, net.labels, net.training}, .targets = {step}});
  const auto test = session.Prepare({.feeds = {net.images, net.labels}, .fetches = {net.accuracy}});
  const auto accuracy = [&] {
    return test({held_out.Images(0, held_out.size()), held_out.Labels(0, held_out.size())})[0]
        .scalar<float>();
  };
  const std::int64_t part = (kBatch + workers.count() - 1) / workers.count();
  const std::int64_t batch = part * workers.count();
  while (session.Run(epochs).scalar<int>() < kEpochs) {
    for (std::int64_t start = 0; start + batch <= data.size(); start += batch) {
      const std::int64_t own = start + workers.rank() * part;
      train({data.Images(own, part), data.Labels(own, part), true});
    }
    const int epoch = session.Run(next_epoch).scalar<int>();
    if (!is_first) continue;
    saver.Save(session, folder / "model", epoch);
    std::cout << "epoch " << epoch << ": held-out accuracy " << accuracy() << '\n' << std::flush;
  }
  if (is_first) std::cout << "done, with accuracy " << accuracy() << '\n';
  return accuracy() >= 0.97 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Writes an event file into the folder that it is given, for tensorboard_test.py. Halfway it prints
// a line, and waits for one.
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "sluice/sluice.h"

namespace sl = sluice;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  const sl::Graph g;
  const sl::Variable y(sl::Constant(g, 5, "x") * 3, {.name = "y"});
  sl::GlobalVariablesInitializer(g);

  const sl::SummaryWriter writer(folder / "train", g);
  sl::SaveGraph(g, folder / "graph.pb");
  for (int step = 0; step < 3; ++step) writer.AddScalar("loss", 1.0 / (1 << step), step);
  std::cout << "halfway\n" << std::flush;
  std::cin.get();

  writer.AddScalar("loss", std::numeric_limits<float>::infinity(), std::int64_t{1} << 40);
  writer.AddScalar("größe/\"</script>\"", 7, 1);
  writer.AddText("notes", "naïve **bold** 日本", 2);
  std::vector<int> squares;
  for (int i = 0; i < 100; ++i) squares.push_back(i * i - 50);
  writer.AddHistogram("squares", squares, 3);
  writer.AddHistogram("same", {2.F, 2.F}, 3);
  writer.AddImage("grey", {{-1.F, 0.F, 0.2F}, {0.6F, 1.F, 9.F}}, 4);
  for (const int channels : {1, 2, 3, 4}) {
    std::vector<std::uint8_t> pixels;
    for (int i = 0; i < 2 * 3 * channels; ++i) pixels.push_back(10 * i);
    writer.AddImage("channels/" + std::to_string(channels), sl::Tensor(pixels, {2, 3, channels}),
                    4);
  }
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([writer, tag = "thread/" + std::to_string(thread)] {
        for (int step = 0; step < 200; ++step) writer.AddScalar(tag, step, step);
      });
    }
  }
  writer.Close();
}

// Times the expressions that ragged.py names, and prints the median microseconds of each.
// Usage: ragged_timer SECONDS FILE.npy... -- NAME...
// The files are the values, and if they are not whole lines the row splits, of each input in turn.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/sluice.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;

Output Expression(std::string_view name, const Output& x) {
  if (name == "add") return x + 2;
  if (name == "scale_rows") return x * ExpandDims(Cast(RowLengths(x), DType::kFloat32), 1);
  if (name == "sum") return ReduceSum(x, {.axes = 1});
  if (name == "mean") return ReduceMean(x, {.axes = 1});
  if (name == "softmax") return Softmax(x);
  if (name == "concat") return Concat({x, x}, 0);
  if (name == "concat_rows") return Concat({x, x}, 1);
  if (name == "tile") return Tile(x, {1, 2});
  if (name == "slice") return x[{Slice{}, Slice{.end = 2}}];
  if (name == "gather") return Gather(x, Range(RowCount(x) - 1, -1, -1));
  if (name == "to_dense") return ToDense(x);
  if (name == "substr") return Substr(x, 0, 2);
  if (name == "length") return StringLength(x);
  if (name == "upper") return StringUpper(x);
  if (name == "hash") return StringToHashBucket(x, 1000);
  if (name == "to_number") return StringToNumber(x);
  if (name == "join") return ReduceJoin(x, " ", {.axes = 1});
  if (name == "ngrams") return NGrams(x, {2});
  if (name == "split") return StringSplit(x);
  if (name == "regex") return RegexReplace(x, "[13]+", "_");
  throw Error(ErrorCode::kNotFound, "no expression is called " + std::string(name));
}

double MedianMicroseconds(const PreparedCall& call, const std::vector<Tensor>& inputs,
                          double seconds) {
  std::size_t turn = 0;
  const auto time = [&](int runs) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < runs; ++i) call(std::span(&inputs[turn++ % inputs.size()], 1));
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / runs;
  };
  time(4);
  const int batch = std::max(1, static_cast<int>(1000 / time(2)));
  std::vector<double> samples;
  for (double spent = 0; samples.size() < 5 || spent < seconds * 1e6;) {
    spent += batch * samples.emplace_back(time(batch));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void TimeAll(double seconds, const std::vector<std::string>& files,
             const std::vector<std::string>& names) {
  std::vector<Tensor> inputs;
  for (const std::string& file : files) {
    const Tensor tensor = LoadNpy(file);
    if (tensor.dtype() == DType::kInt64) {
      inputs.back() = Tensor::FromRowSplits(inputs.back(), tensor);
    } else {
      inputs.push_back(tensor);
    }
  }
  const Graph graph;
  const DType dtype = inputs.at(0).dtype();
  const Output x = inputs[0].ragged_rank() > 0 ? RaggedPlaceholder(graph, dtype)
                                               : Placeholder(graph, dtype, {-1});
  const Session session(graph);
  for (const std::string& name : names) {
    const PreparedCall call = session.Prepare({.feeds = {x}, .fetches = {Expression(name, x)}});
    std::cout << R"({"median_us": )" << MedianMicroseconds(call, inputs, seconds) << "}\n";
  }
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto divider = std::ranges::find(arguments, "--");
  if (divider == arguments.end() || divider - arguments.begin() < 2) {
    std::cerr << "usage: ragged_timer SECONDS FILE.npy... -- NAME...\n";
    return 2;
  }
  sluice::TimeAll(std::stod(arguments[0]), {arguments.begin() + 1, divider},
                  {divider + 1, arguments.end()});
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

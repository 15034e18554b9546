// Works on rows of different lengths, of numbers and of words, with the usual functions.
#include <sluice/sluice.h>

#include <iostream>

namespace sl = sluice;

int main() {
  sl::Graph g;
  sl::Session session(g);
  const auto show = [&](const sl::Output& x) { std::cout << session.Run(x) << '\n'; };

  sl::Output r = sl::Constant(g, sl::Tensor::Ragged({{1, 2, 3}, {}, {4, 5}}));
  show(r * 10 + 2);                         // prints [[12 22 32] [] [42 52]]
  show(sl::ReduceMean(r, {.axes = 1}));     // prints [2 nan 4.5]
  show(sl::Tile(r, {1, 2}));                // prints [[1 2 3 1 2 3] [] [4 5 4 5]]
  show(r[0]);                               // prints [1 2 3]
  show(r[{sl::Slice{}, sl::Slice{0, 2}}]);  // prints [[1 2] [] [4 5]]
  show(sl::ToDense(r)[2]);                  // prints [4 5 0]

  // Splitting strings gives a ragged tensor of words.
  sl::Output words = sl::StringSplit(sl::Constant(g, {"This is a string", "no strings"}));
  show(sl::Substr(words, 0, 2));  // prints [["Th" "is" "a" "st"] ["no" "st"]]
  show(sl::StringLength(words));  // prints [[4 2 1 6] [2 7]]

  // A ragged placeholder takes any rows, and a gradient has the rows of its tensor.
  sl::Output x = sl::RaggedPlaceholder(g, sl::DType::kFloat32);
  sl::Output slope = sl::Gradients(sl::Square(x), {x})[0].value();
  const sl::Tensor rows = sl::Tensor::Ragged({{1.F}, {2.F, 3.F}});
  std::cout << session.Run(slope, {{x, rows}}) << '\n';  // prints [[2] [4 6]]
}

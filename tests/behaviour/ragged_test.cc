// Ragged tensors and strings, under the functions and operators that dense tensors use.
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckFails;
using testing::Printed;

struct Rows {
  Tensor Run(const Output& x) const { return session.Run(x); }

  Graph g;
  Session session{g};
  Output r = Constant(g, Tensor::Ragged({{1, 2, 3, 4, 5}, {6, 7}, {}, {8, 9, 10}, {11}}), "r");
  Output s = Constant(
      g, Tensor::Ragged(
             {{"This", "is", "a", "string"}, {"no", "strings"}, {"an", "another", "string"}}));
};

TEST_CASE_METHOD(Rows, "Ragged tensors are fetched and printed as nested lists") {
  CHECK(Printed(r) == "Output(\"r:0\", shape=(5, ?), dtype=int32, ragged_rank=1)");
  CHECK(Printed(session.Run("r")) == "[[1 2 3 4 5] [6 7] [] [8 9 10] [11]]");
  CHECK(Printed(Run(s)) ==
        R"([["This" "is" "a" "string"] ["no" "strings"] ["an" "another" "string"]])");
  CHECK(Printed(Run(Constant(g, Tensor::Ragged({{1.5F}, {}, {2.F, -3.F}})))) ==
        "[[1.5] [] [2 -3]]");
}

TEST_CASE_METHOD(Rows, "Arithmetic keeps the rows") {
  CHECK(Run(r + 2) == Tensor::Ragged({{3, 4, 5, 6, 7}, {8, 9}, {}, {10, 11, 12}, {13}}));
  CHECK(Run(r * 10) == Tensor::Ragged({{10, 20, 30, 40, 50}, {60, 70}, {}, {80, 90, 100}, {110}}));
  const Tensor mean = Run(ReduceMean(r, {.axes = 1}));
  CHECK(mean.dtype() == DType::kFloat64);
  CHECK(Printed(mean) == "[3 6.5 nan 9 11]");
}

TEST_CASE_METHOD(Rows, "Rows are joined, repeated, mapped and indexed") {
  CHECK(Run(Concat({r, Tensor{{12, 13}}}, 0)) ==
        Tensor::Ragged({{1, 2, 3, 4, 5}, {6, 7}, {}, {8, 9, 10}, {11}, {12, 13}}));
  CHECK(Run(Tile(r, {1, 2})) ==
        Tensor::Ragged(
            {{1, 2, 3, 4, 5, 1, 2, 3, 4, 5}, {6, 7, 6, 7}, {}, {8, 9, 10, 8, 9, 10}, {11, 11}}));
  const auto square = [](const Output& row) { return Square(row); };
  CHECK(Run(Map(square, r)) ==
        Tensor::Ragged({{1, 4, 9, 16, 25}, {36, 49}, {}, {64, 81, 100}, {121}}));
  CHECK(Run(r[0]) == Tensor{1, 2, 3, 4, 5});
  CHECK(Run(r[{Slice{}, Slice{.end = 2}}]) == Tensor::Ragged({{1, 2}, {6, 7}, {}, {8, 9}, {11}}));
}

TEST_CASE_METHOD(Rows, "Strings are cut and split") {
  CHECK(Run(Substr(s, 0, 1)) ==
        Tensor::Ragged({{"T", "i", "a", "s"}, {"n", "s"}, {"a", "a", "s"}}));
  CHECK(Run(Substr(s, 0, 2)) ==
        Tensor::Ragged({{"Th", "is", "a", "st"}, {"no", "st"}, {"an", "an", "st"}}));
  CHECK(Run(Substr(s, 1, 1)) == Tensor::Ragged({{"h", "s", "", "t"}, {"o", "t"}, {"n", "n", "t"}}));
  CHECK(Run(StringSplit(Constant(g, {"This is a string", "another string"}))) ==
        Tensor::Ragged({{"This", "is", "a", "string"}, {"another", "string"}}));
}

TEST_CASE_METHOD(Rows, "A ragged placeholder takes any rows") {
  const Output x = RaggedPlaceholder(g, DType::kInt32, {-1, -1}, 1, "x");
  const PreparedCall call =
      session.Prepare({.feeds = {x}, .fetches = {x + 1, ReduceSum(x, {.axes = 1})}});
  CHECK(call({Tensor::Ragged({{1}, {2, 3}})}) ==
        std::vector{Tensor::Ragged({{2}, {3, 4}}), Tensor{1, 5}});
  CHECK(call({Tensor::Ragged({{}, {}, {7}})}) ==
        std::vector{Tensor::Ragged({{}, {}, {8}}), Tensor{0, 0, 7}});
  CheckFails([&] { call({Tensor{{1, 2}}}); }, {"'x'", "ragged rank 0", "ragged rank 1"});
  CheckFails([&] { call({Tensor::Ragged({{1.5}})}); }, {"'x'", "float64", "int32"});
  CheckFails([&] { Run(x + 1); }, {"'x/", "must be fed"});

  const Output dense = Placeholder(g, DType::kInt32, Shape::Unknown(), "dense");
  session.Run(dense, {{dense, {{1}}}});
  CheckFails([&] { session.Run(dense, {{dense, Tensor::Ragged({{1}})}}); }, {"'dense'", "ragged"});
}

TEST_CASE_METHOD(Rows, "Any ragged tensor can be fed, and results outlive borrowed feeds") {
  std::vector<std::int64_t> splits = {0, 0, 1, 1, 1, 2};
  const Tensor other = Tensor::FromRowSplits({5, 6}, Tensor::Borrow(std::span(splits), {6}));
  const Tensor result = session.Run(r * 2, {{r, other}});
  splits[1] = 1;
  CHECK(result == Tensor::Ragged({{}, {10}, {}, {}, {12}}));
}

TEST_CASE_METHOD(Rows, "Ragged axes nest, and are padded and unpadded") {
  const Output nested = FromRowLengths(r, {2, 0, 3});
  CHECK(Run(nested) == Tensor::Ragged({{{1, 2, 3, 4, 5}, {6, 7}}, {}, {{}, {8, 9, 10}, {11}}}));
  CHECK(Run(ReduceSum(nested, {.axes = 2})) == Tensor::Ragged({{15, 13}, {}, {0, 27, 11}}));
  CHECK(Run(BoundingShape(nested)) == Tensor{3, 3, 5}.ConvertedTo(DType::kInt64));

  const Output padded = ToDense(r, {.padding = -1, .shape = {-1, 3}});
  CHECK(Run(padded) == Tensor{{1, 2, 3}, {6, 7, -1}, {-1, -1, -1}, {8, 9, 10}, {11, -1, -1}});
  CHECK(Run(FromDense(ToDense(r), {.padding = 0})) == Run(r));
  CHECK(Run(FromDense(ToDense(r), {.lengths = RowLengths(r)})) == Run(r));
  CHECK(Run(FromRowIds(FlatValues(r), RowIds(r), 5)) == Run(r));
}

TEST_CASE_METHOD(Rows, "Rows that do not describe the values are an error") {
  const Output values = Constant(g, {1, 2, 3});
  const std::vector<std::pair<Tensor, std::string>> cases = {
      {{0, 2, 1, 3}, "must not fall"}, {{1, 3}, "must start at 0"}, {{0, 4}, "must end at"}};
  const Output fed = Placeholder(g, DType::kInt32, {-1});
  for (const auto& wrong : cases) {
    CheckFails([&] { Run(FromRowSplits(values, wrong.first)); }, {wrong.second});
    CheckFails([&] { session.Run(FromRowSplits(values, fed), {{fed, wrong.first}}); },
               {wrong.second});
    CheckFails([&] { Tensor::FromRowSplits({1, 2, 3}, wrong.first); }, {wrong.second});
  }
  CheckFails([&] { session.Run(FromRowSplits(values, fed), {{fed, std::vector<int>()}}); },
             {"start at 0"});
  for (const int fall : {1, 256, 257, 700, 998}) {
    std::vector<std::int64_t> splits(1000, 3);
    splits[0] = 0;
    splits[fall] = fall == 1 ? -1 : 2;
    CheckFails([&] { Tensor::FromRowSplits({1, 2, 3}, splits); }, {"must not fall"});
  }
  CheckFails([&] { Run(FromRowLengths(values, {1, 1})); }, {"add up"});
  CheckFails([&] { Run(FromRowLengths(values, {4, -1})); }, {"row lengths"});
  CheckFails([&] { Run(FromRowIds(values, {0, 2, 1}, 3)); }, {"must not fall"});
  CheckFails([&] { Run(FromRowIds(values, {0, 1, 3}, 3)); }, {"number of rows"});
}

TEST_CASE_METHOD(Rows, "What a ragged tensor cannot do is an error") {
  const Output other = FromRowLengths(FlatValues(r), {1, 1, 1, 1, 7});
  CheckFails([&] { Run(r + other); }, {"rows of the same lengths"});
  CheckFails([&] { Run(r + Tensor{1, 2}); }, {"as many as the ragged rows"});
  CheckFails([&] { Run(r[{Slice{}, 0}]); }, {"outside its row"});
  CheckFails([&] { Run(r[5]); }, {"index 5"});
  CheckFails([&] { Run(WithFlatValues(r, FlatValues(s))); }, {"as many"});
  CheckFails([&] { r * 0.5; }, {"0.5", "int32", "ragged_test.cc"});
  CheckFails([&] { Reshape(r, {-1}); }, {"does not take ragged", "ToDense"});
  CheckFails([&] { ReduceSum(r, {.axes = 2}); }, {"axis 2", "ragged_test.cc"});
  CheckFails([&] { RaggedPlaceholder(g, DType::kInt32, {-1, 3}); }, {"needs -1"});
}

TEST_CASE_METHOD(Rows, "A saved graph keeps its ragged tensors") {
  Identity(RaggedPlaceholder(g, DType::kInt32, {-1, -1}, 1, "x") * 2, "y");
  const Graph loaded = ParseGraph(SerializeGraph(g));
  CHECK(Session(loaded).Run(loaded["y"] + 1, {{"x", Tensor::Ragged({{1, 2}, {}})}}) ==
        Tensor::Ragged({{3, 5}, {}}));
}

TEST_CASE("Embeddings of ragged ids are trained") {
  const Graph g;
  const Variable table(g, {{1.F}, {2.F}, {3.F}, {4.F}});
  const Output ids = Constant(g, Tensor::Ragged({{0, 2}, {2}}));
  const Operation step =
      GradientDescent(1).Minimize(ReduceSum(ReduceMean(Gather(table, ids), {.axes = 1})));
  const Session session(g);
  session.Run(GlobalVariablesInitializer(g));
  session.Run(step);
  CHECK(session.Run(table) == Tensor{{0.5F}, {2.F}, {1.5F}, {4.F}});
}

}  // namespace
}  // namespace sluice

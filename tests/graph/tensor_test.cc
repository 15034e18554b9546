#include <catch2/catch_test_macros.hpp>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"

namespace sluice {
namespace {

using testing::CheckFails;
using testing::Printed;

TEST_CASE("Braces give the shape, and the C++ type gives the dtype") {
  const struct {
    Tensor tensor;
    DType dtype;
    Shape shape;
    std::string text;
  } rows[] = {
      {2.5F, DType::kFloat32, {}, "2.5"},
      {{2.F, 4.F, 7.F}, DType::kFloat32, {3}, "[2 4 7]"},
      {{1, 0.5}, DType::kFloat64, {2}, "[1 0.5]"},
      {{{1}, {2}}, DType::kInt32, {2, 1}, "[[1]\n [2]]"},
      {{"no", "strings"}, DType::kString, {2}, R"(["no" "strings"])"},
      {{true, false}, DType::kBool, {2}, "[true false]"},
      {std::int8_t{-65}, DType::kInt8, {}, "-65"},
      {~std::uint64_t{0}, DType::kUint64, {}, "18446744073709551615"},
      {Float16(1.5F), DType::kFloat16, {}, "1.5"},
      {BFloat16(-2.F), DType::kBFloat16, {}, "-2"},
      {std::complex(1.F, -2.F), DType::kComplex64, {}, "1-2i"},
      {std::vector<std::int16_t>(), DType::kInt16, {0}, "[]"},
  };
  for (const auto& [tensor, dtype, shape, text] : rows) {
    CHECK(tensor.dtype() == dtype);
    CHECK(tensor.shape() == shape);
    CHECK(Printed(tensor) == text);
  }
}

TEST_CASE("A large tensor prints without its middle") {
  std::vector<int> values(10'000);
  std::iota(values.begin(), values.end(), 0);
  CHECK(Printed(Tensor(values)) == "[0 1 2 ... 9997 9998 9999]");
}

TEST_CASE("Misuse of a tensor is an error") {
  const Tensor pair = {1, 2};
  CheckFails([] { Tensor{{1, 2}, {3}}; }, {"length"});
  CheckFails([] { Tensor{1, "one"}; }, {"string"});
  CheckFails([&] { pair.values<float>(); }, {"int32", "float32"});
  CheckFails([&] { pair.scalar<int>(); }, {"(2)"});
  CheckFails([&] { pair.Reshaped({3}); }, {"2 values", "(3)"});
  CheckFails([] { Tensor::Zeros(DType::kFloat32, {-1}); }, {"(?)"});
  CheckFails([] { Tensor::Zeros(DType::kFloat32, {1L << 40, 1L << 40}); }, {"64 bits"});
  CheckFails([] { Shape{-2}; }, {"-2"});
}

TEST_CASE("A conversion rounds floats, and loses nothing else") {
  CHECK(Tensor{1, 2}.ConvertedTo(DType::kFloat64) == Tensor{1.0, 2.0});
  CHECK(Tensor(0.1).ConvertedTo(DType::kFloat32) == Tensor(0.1F));
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  CHECK(Tensor(kLargest).ConvertedTo(DType::kUint64) == Tensor(std::uint64_t{kLargest}));
  CheckFails([] { Tensor(0.5).ConvertedTo(DType::kInt32); }, {"0.5", "int32"});
  CheckFails([] { Tensor(300).ConvertedTo(DType::kInt8); }, {"300", "int8"});
  CheckFails([] { Tensor(-1).ConvertedTo(DType::kUint32); }, {"-1", "uint32"});
}

TEST_CASE("Writing to a tensor changes no other") {
  std::vector<int> memory = {1, 2};
  Tensor borrowed = Tensor::Borrow(std::span(memory), {2});
  Tensor copy = borrowed.Clone();
  const Tensor shared = copy;
  borrowed.mutable_values<int>()[0] = 8;
  copy.mutable_values<int>()[0] = 9;
  CHECK(memory == std::vector{1, 2});
  CHECK(std::vector{borrowed, copy, shared} == std::vector<Tensor>{{8, 2}, {9, 2}, {1, 2}});
}

TEST_CASE("Other values go under a ragged tensor's rows") {
  const Tensor rows = Tensor::Ragged({{{1, 2}, {}}, {{3}}});
  const Tensor words = rows.WithFlatValues({"a", "b", "c"});
  CHECK(words == Tensor::Ragged({{{"a", "b"}, {}}, {{"c"}}}));
  CHECK(words.row_splits().data() == rows.row_splits().data());
  CHECK(rows.WithRowValues({4, 5, 6}) == Tensor::Ragged({{4, 5}, {6}}));
  CheckFails([&] { rows.WithFlatValues({1, 2}); }, {"3 entries", "(2)"});
  CheckFails([] { Tensor({1, 2}).WithFlatValues({3, 4}); }, {"not ragged"});
}

TEST_CASE("A result shares the splits of its feed, unless they are borrowed") {
  const Graph graph;
  const Output x = RaggedPlaceholder(graph, DType::kInt32);
  const Output y = x + 1;
  const Session session(graph);
  const std::vector<std::int64_t> splits = {0, 2, 3};
  const Tensor borrowed = Tensor::Borrow(std::span(splits), {3});
  for (const Tensor& fed : {borrowed, borrowed.Clone()}) {
    const Tensor result = session.Run(y, {{x, Tensor::FromRowSplits({1, 2, 3}, fed)}});
    CHECK(result == Tensor::Ragged({{2, 3}, {4}}));
    CHECK((result.row_splits().data() == fed.data()) == !fed.is_borrowed());
  }
}

TEST_CASE("A tensor owns its strings") {
  std::vector<std::string> words = {"longer than the inline buffer", std::string("a\0b", 3)};
  const std::vector<std::string> before = words;
  const Tensor tensor = words;
  words[0].assign(words[0].size(), '?');
  CHECK(tensor.ToVector<std::string>() == before);
}

}  // namespace
}  // namespace sluice

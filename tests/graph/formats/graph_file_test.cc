#include "sluice/graph/formats/graph_file.h"

#include <sys/resource.h>

#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <complex>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <limits>
#include <locale>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/sources.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using internal::Message;
using testing::ScratchFolder;
using namespace std::string_literals;

std::string Text(const Graph& graph) { return SerializeGraph(graph, GraphFormat::kText); }

std::string OnOneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    if (c != ' ' && c != '\n') line += c;
  }
  return line;
}

std::string Names(const Graph& graph) {
  std::string names;
  for (const Operation& operation : graph.operations()) names += operation.name();
  return names;
}

Tensor ConstantOf(std::string_view tensor) {
  const Graph graph = ParseGraph(
      Message("node { name: 'c' op: 'Const' attr { key: 'value' value { tensor {", tensor, "}}}}"));
  return graph.operation("c").node().attr<Tensor>("value");
}

TEST_CASE("constants of every dtype keep their bits") {
  const GraphFormat format = GENERATE(GraphFormat::kBinary, GraphFormat::kText);
  std::vector<Tensor> values = {
      Tensor{"", "a\0\xFF\n\""s, "é"},
      Tensor("one"),
      std::bit_cast<float>(0xFFC01234U),
      -0.0,
      std::numeric_limits<float>::denorm_min(),
      -std::numeric_limits<double>::infinity(),
      std::numeric_limits<std::uint64_t>::max(),
      std::int8_t{-128},
      std::complex<double>(0.1, -2),
  };
  for (int number = 0; number < 32; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (!(kNumbers | DType::kBool).contains(dtype)) continue;
    values.push_back(Tensor{{1, 0, 1}, {0, 0, 1}}.ConvertedTo(dtype));
    values.push_back(Tensor{1, 1, 1}.ConvertedTo(dtype));
    values.push_back(Tensor::Zeros(dtype, {2, 0}));
  }
  const Graph graph;
  for (const Tensor& value : values) Constant(graph, value);
  const std::vector<Operation> loaded = ParseGraph(SerializeGraph(graph, format)).operations();
  REQUIRE(loaded.size() == values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK(loaded[i].node().attr<Tensor>("value") == values[i]);
  }
}

TEST_CASE("a constant may hold fewer values than its shape") {
  const std::string three = " tensor_shape { dim { size: 3 } } ";
  CHECK(ConstantOf("dtype: DT_INT32" + three + "int_val: [4, 5]") == Tensor{4, 5, 5});
  CHECK(ConstantOf("dtype: DT_FLOAT" + three) == Tensor{0.F, 0.F, 0.F});
  CHECK(ConstantOf("dtype: DT_STRING" + three + "string_val: 'x'") == Tensor{"x", "x", "x"});
  CHECK(ConstantOf("dtype: DT_HALF" + three + "half_val: [15360, 49152]") ==
        Tensor{1, -2, -2}.ConvertedTo(DType::kFloat16));
  CHECK(ConstantOf("dtype: DT_BFLOAT16 half_val: 16256") == Tensor(BFloat16(1)));
  CHECK(ConstantOf("dtype: DT_COMPLEX64 scomplex_val: [1, 2]") == Tensor(std::complex(1.F, 2.F)));
}

TEST_CASE("tensor_content holds strings and loose bools") {
  const std::string two = " tensor_shape { dim { size: 2 } } ";
  CHECK(ConstantOf("dtype: DT_STRING" + two + R"(tensor_content: '\002\001abc')") ==
        Tensor{"ab", "c"});
  CHECK(ConstantOf("dtype: DT_BOOL" + two + R"(tensor_content: '\007\000')") ==
        Tensor{true, false});
}

TEST_CASE("a malformed or absurd constant is refused") {
  const auto [tensor, message] = GENERATE(table<std::string, std::string>({
      {"dtype: DT_FLOAT tensor_content: 'abc'", "3 bytes"},
      {"dtype: DT_FLOAT float_val: [1, 2]", "2 values"},
      {"dtype: DT_COMPLEX64 scomplex_val: 1", "1 values"},
      {R"(dtype: DT_STRING tensor_content: '\011a')", "2 bytes"},
      {"dtype: DT_FLOAT tensor_shape { dim { size: -1 } }", "not fully known"},
      {"dtype: DT_FLOAT tensor_shape { dim { size: -7 } }", "-7"},
      {"dtype: DT_FLOAT tensor_shape { unknown_rank: true }", "not fully known"},
      {"dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } }", "2 GB"},
      {"dtype: DT_INT8 tensor_shape { dim { size: 4294967296 } dim { size: 4294967296 } }",
       "large"},
      {"dtype: DT_STRING tensor_shape { dim { size: 100000 } } string_val: '" +
           std::string(100000, 'x') + "'",
       "2 GB"},
  }));
  CHECK_THROWS_WITH(ConstantOf(tensor), ContainsSubstring("'c'") && ContainsSubstring(message));
}

TEST_CASE("an old placeholder's empty shape is any shape, also after saving") {
  const std::string node = R"(node { name: 'x' op: 'Placeholder'
      attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } })";
  CHECK(ParseGraph(node + "versions { producer: 22 }")["x"].shape() == Shape());

  const Graph old = ParseGraph(node + GENERATE(""s, "versions { producer: 21 }"s));
  CHECK(old["x"].shape() == Shape::Unknown());
  CHECK_THAT(Text(old), ContainsSubstring("producer: 1\n") || ContainsSubstring("producer: 21\n"));

  Placeholder(old, DType::kFloat32, {}, "scalar");
  const Graph again = ParseGraph(SerializeGraph(old));
  CHECK(again["x"].shape() == Shape::Unknown());
  CHECK(again["scalar"].shape() == Shape());
}

TEST_CASE("what Sluice does not know is saved unchanged") {
  const std::string text = R"(
    node { name: "a" op: "Mystery" device: "/job:worker/gpu:3"
      attr { key: "T" value { type: DT_QINT8_REF } }
      attr { key: "bools" value { list { b: true b: false } } }
      attr { key: "empty" value { list { } } }
      attr { key: "f" value { func { name: "g" attr { key: "T" value { type: DT_HALF } } } } }
      attr { key: "named" value { shape { dim { size: 2 name: "batch" } } } }
      attr { key: "q" value { tensor { dtype: DT_QUINT8 int_val: 7 } } }
      attr { key: "unset" value { } }
      experimental_debug_info { original_node_names: "before" }
      experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_DATASET } } }
    node { name: "b" op: "Other" input: "a:5" input: "a" input: "^a" }
    library { gradient { function_name: "g" gradient_func: "h" } }
    versions { producer: 175 min_consumer: 12 bad_consumers: 3 }
    debug_info { files: "m.py" frames_by_id { key: 0 value { file_index: 0 line: 4 } } })";
  CHECK(OnOneLine(Text(ParseGraph(SerializeGraph(ParseGraph(text))))) == OnOneLine(text));
}

TEST_CASE("the last of a repeated attribute counts") {
  const Graph graph = ParseGraph(
      "node { name: 'a' op: 'A' attr { key: 'n' value { i: 1 } } attr { key: 'n' value { i: 2 } "
      "}}");
  CHECK(graph.operation("a").node().attr<std::int64_t>("n") == 2);
}

TEST_CASE("nodes follow their inputs, and otherwise keep their order") {
  CHECK(Names(ParseGraph(R"(node { name: 'z' op: 'X' }
                            node { name: 'c' op: 'X' input: ['b', '^a'] }
                            node { name: 'y' op: 'X' }
                            node { name: 'a' op: 'X' }
                            node { name: 'b' op: 'X' })")) == "zbacy");
}

TEST_CASE("a TensorFlow 1 loop loads and saves") {
  const Graph graph = ParseGraph(SerializeGraph(ParseGraph(R"(
      node { name: 'n' op: 'NextIteration' input: 's:1' }
      node { name: 's' op: 'Switch' input: ['m', 'm'] }
      node { name: 'm' op: 'Merge' input: ['n', 'e'] }
      node { name: 'e' op: 'Enter' input: 'x' attr { key: 'frame_name' value { s: 'loop' } } }
      node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_BOOL } } })")));
  CHECK(Names(graph) == "xemsn");
  CHECK(graph.operation("m").node().inputs == std::vector{graph["n"].edge(), graph["e"].edge()});
}

TEST_CASE("a graph that cannot be wired names the nodes") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"node { name: 'a' op: 'X' input: 'c' } node { name: 'b' op: 'X' input: 'a' }"
       "node { name: 'c' op: 'X' input: '^b' }",
       "cycle: 'a' -> 'b' -> 'c' -> 'a'"},
      {"node { name: 'a' op: 'X' input: 'a' }", "cycle: 'a' -> 'a'"},
      {"node { name: 'm' op: 'Merge' input: 'n' } node { name: 'n' op: 'NextIteration' input: 'm' "
       "}",
       "cycle"},
      {"node { name: 'a' op: 'X' input: 'gone:1' }", "node 'a' (X): its input 'gone:1'"},
      {"node { name: 'a' op: 'X' } node { name: 'b' op: 'X' input: 'a:-1' }", "'-1'"},
      {"node { name: 'a' op: 'X' } node { name: 'a' op: 'Y' }", "two nodes are called 'a'"},
      {"node { name: 'a' }", "has no op"},
  }));
  CHECK_THROWS_WITH(ParseGraph(text), ContainsSubstring(message));
}

TEST_CASE("a long chain needs no deep stack") {
  constexpr int kLength = 200000;
  std::string text;
  for (int i = kLength; i > 0; --i) {
    text += "node{name:'" + std::to_string(i) + "' op:'X' input:'" + std::to_string(i - 1) + "'}";
  }
  const Graph graph = ParseGraph(SerializeGraph(ParseGraph(text + "node{name:'0' op:'X'}")));
  CHECK(graph.operation("200000").node().id == kLength);
}

TEST_CASE("text is the same however it was saved") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::string before = "# é\nnode {\n name: 'a'\n op: 'X'\n";
  const std::string after = "attr { key: 'f' value { list { f: [1.5, inf, -inf, nan] } } } }\n";
  const std::string expected = Text(ParseGraph(before + after));
  CHECK_THAT(OnOneLine(expected), ContainsSubstring("f:1.5f:inff:-inff:nan"));

  CHECK(Text(ParseGraph("\xEF\xBB\xBF" + before + after)) == expected);
  CHECK(Text(ParseGraph("# é\r\nnode {\r\n name: 'a'\r\n op: 'X'\r\n" + after)) == expected);
  const std::locale usual = std::locale::global({std::locale::classic(), new DecimalComma});
  CHECK(Text(ParseGraph(before + after)) == expected);
  std::locale::global(usual);
}

TEST_CASE("the name chooses the format to save, and the content the one to load") {
  const ScratchFolder folder;
  const Graph graph;
  Constant(graph, {1, 2}, "c");
  SaveGraph(graph, folder / "a.PbTxt");
  SaveGraph(graph, folder / "a.pb");
  CHECK(folder.Read("a.PbTxt") == Text(graph));
  CHECK(folder.Read("a.pb") == SerializeGraph(graph));
  CHECK(Text(LoadGraph(folder.Write("text.pb", Text(graph)))) == Text(graph));
  CHECK(Text(LoadGraph(folder.Write("binary.pbtxt", SerializeGraph(graph)))) == Text(graph));
  CHECK(Text(ParseGraph(SerializeGraph(Graph()))) == "versions {\n  producer: 2129\n}\n");
}

TEST_CASE("a file that is no graph gives its path and the reason") {
  const ScratchFolder folder;
  const auto check = [](const std::string& path, const std::string& reason) {
    CHECK_THROWS_WITH(LoadGraph(path), ContainsSubstring(path) && ContainsSubstring(reason));
  };
  check(folder / "missing.pb", "No such file");
  check(folder.path(), "a folder");
  check(folder.Write("empty.pb", ""), "empty");
  check(folder.Write("blank.pbtxt", "# nothing\n"), "no nodes");
  check(folder.Write("cut.pbtxt", "node {\n name: 'a'"), "line 2");
  check(folder.Write("page.pb", "<!DOCTYPE html>"), "not a text GraphDef");
  check(folder.Write("image.pb", "\x89PNG\r\n\x1A\n"), "not a GraphDef");
  check(folder.Write("wide.pbtxt", "\xFF\xFEn\0"s), "UTF-16");
  check(folder.Write("saved_model.pb", "\x08\x01"), "no graph");
  check(folder.Write("model.meta", "\n\x03\x12\x01x"), "no graph");

  std::string nested = "node { experimental_type {";
  for (int i = 0; i < 100000; ++i) nested += "args {";
  check(folder.Write("deep.pbtxt", nested), "too deep");

  fs::resize_file(folder.Write("huge.pb", "\n"), std::uintmax_t{1} << 31U);
  check(folder / "huge.pb", "2 GB");
}

TEST_CASE("a binary graph that is cut inside a node is refused") {
  const Graph graph;
  Constant(graph, {1.F, 2.F, 3.F}, "c");
  const std::string bytes = SerializeGraph(graph);
  const std::size_t node_size = 2 + bytes[1];
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    if (size != node_size) CHECK_THROWS_AS(ParseGraph(bytes.substr(0, size)), Error);
  }
}

TEST_CASE("a save that runs out of room leaves the old file, and nothing else") {
  const ScratchFolder folder;
  const std::string path = folder.Write("model.pb", "old");
  const Graph graph;
  Constant(graph, std::string(100000, 'x'));

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit tight{.rlim_cur = 1000, .rlim_max = usual.rlim_max};
  REQUIRE(std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &tight) == 0);
  ErrorCode code = ErrorCode::kInternal;
  try {
    SaveGraph(graph, path);
  } catch (const Error& error) {
    code = error.code();
  }
  REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);

  CHECK(code == ErrorCode::kResourceExhausted);
  CHECK(folder.Read("model.pb") == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a save keeps links and permissions, and needs a place to go") {
  const ScratchFolder folder;
  fs::permissions(folder.Write("real.pb", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.pb", folder / "link.pb");
  SaveGraph(Graph(), folder / "link.pb");
  CHECK(folder.Read("real.pb") == SerializeGraph(Graph()));
  CHECK((fs::status(folder / "real.pb").permissions() & fs::perms::others_all) == fs::perms::none);
  CHECK_THROWS_WITH(SaveGraph(Graph(), folder / "no/a.pb"), ContainsSubstring("no/a.pb"));
  CHECK_THROWS_WITH(SaveGraph(Graph(), folder.path()), ContainsSubstring("directory"));
}

}  // namespace
}  // namespace sluice

// Lookup tables.
#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/sluice.h"
#include "sluice/tests/support/expectations.h"
#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using testing::CheckFails;
using Longs = std::vector<std::int64_t>;

TEST_CASE("A table finds keys once it is initialized, in each Session") {
  const Graph g;
  const auto table = LookupTable::FromTensors(g, {"a", "b", "a"}, {1, 2, 1});
  const Output found = table.Find(Tensor::Ragged({{"b", "?"}, {}, {"a"}}), -1);
  const Session session(g);
  CheckFails([&] { session.Run(found); }, {"has not been initialized", "TablesInitializer"});
  session.Run(TablesInitializer(g));
  CHECK(session.Run(found) == Tensor::Ragged({{2, -1}, {}, {1}}).ConvertedTo(DType::kInt64));
  CHECK(session.Run(table.Size()).scalar<std::int64_t>() == 2);
  CheckFails([&] { Session(g).Run(found); }, {"has not been initialized"});
  CheckFails([&] { session.Run(table.Insert({"c"}, {3})); }, {"cannot be changed"});
  CheckFails([&] { session.Run(LookupTable::FromTensors(g, {1, 1}, {"x", "y"}).initializer()); },
             {"key 1", "two values"});
  CheckFails([&] { session.Run(LookupTable::FromTensors(g, {1, 2}, {"x"}).initializer()); },
             {"do not go with"});
}

TEST_CASE("A table is read from a text file as people save it") {
  const testing::ScratchFolder folder;
  const Graph g;
  const Session session(g);
  const auto table = [&](std::string_view text, const TableFileOptions& options = {}) {
    auto read = LookupTable::FromFile(g, folder.Write("words.txt", text), options);
    session.Run(read.initializer());
    return read;
  };
  for (const std::string_view text : {"one\ntwo\n", "one\ntwo", "\xEF\xBB\xBFone\r\ntwo\r\n"}) {
    CHECK(session.Run(table(text).Find({"two", "one", ""}, -1)) == Longs{1, 0, -1});
  }
  const TableFileOptions columns{.key_dtype = DType::kInt64,
                                 .value_dtype = DType::kString,
                                 .key = 1,
                                 .value = 0,
                                 .delimiter = ',',
                                 .lines = 2};
  CHECK(session.Run(table("a,7\nb,9\nc,8\n", columns).Find({9, 8}, "?")) == Tensor{"b", "?"});
  CheckFails([&] { table("a,7\n", columns); }, {"words.txt", "1 lines, not 2"});
  CheckFails([&] { table("a,7\nb\n", columns); }, {"line 2 has no column 1"});
  CheckFails([&] { table("a\n\nb\n"); }, {"line 2 is empty"});
}

TEST_CASE("A loaded graph reads a table's file only if that is allowed") {
  const testing::ScratchFolder folder;
  const Graph g;
  const auto table = LookupTable::FromFile(g, folder.Write("words.txt", "one\n"));
  table.Find("one", -1, "found");
  const Graph loaded = ParseGraph(SerializeGraph(g));
  CheckFails([&] { Session(loaded).Run(table.initializer().name()); }, {"words.txt"});
  const Session allowed(loaded, {.readable_paths = {folder / "words.txt"}});
  allowed.Run(table.initializer().name());
  CHECK(allowed.Run("found").scalar<std::int64_t>() == 0);
}

TEST_CASE("A mutable table agrees with std::map") {
  const Graph g;
  const auto table = LookupTable::Mutable(g, DType::kInt64, DType::kString);
  const Output keys = Placeholder(g, DType::kInt64, {-1});
  const Output values = Placeholder(g, DType::kString, {-1});
  const Operation insert = table.Insert(keys, values);
  const Operation remove = table.Remove(keys);
  const Output found = table.Find(Range(0, Constant(g, std::int64_t{200})), "none");
  const Output size = table.Size();
  const Session session(g);

  std::map<std::int64_t, std::string> expected;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Longs some(random() % 8);
    std::vector<std::string> texts;
    for (std::int64_t& key : some) {
      key = static_cast<std::int64_t>(random() % 200);
      expected[key] = texts.emplace_back(std::to_string(random()));
      if (round % 3 == 2) expected.erase(key);
    }
    session.Run(round % 3 == 2 ? remove : insert, {{keys, some}, {values, texts}});
    std::vector<std::string> all(200, "none");
    for (const auto& [key, text] : expected) all[key] = text;
    REQUIRE(session.Run(found) == all);
    REQUIRE(session.Run(size).scalar<std::int64_t>() == std::ssize(expected));
  }
  const auto [all_keys, all_values] = table.Export();
  const std::vector<Tensor> exported = session.Run({all_keys, all_values});
  REQUIRE(exported[0].num_elements() == std::ssize(expected));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(expected.at(exported[0].values<std::int64_t>()[i]) ==
          exported[1].values<std::string>()[i]);
  }
}

TEST_CASE("A table is read and written in the order that a variable is") {
  const Graph g;
  const auto table = LookupTable::Mutable(g, DType::kString, DType::kFloat32, {2});
  const Output before = table.Find({"k"}, {0, 0});
  const Operation insert = table.Insert({"k"}, Tensor({1.F, 2.F}).Reshaped({1, 2}));
  const Output failure = Gather(before, Placeholder(g, DType::kInt32, {}, "index"));
  const Scope ordered = g.ControlDependencies({insert});
  const Output after = table.Find({"k"}, {0, 0});
  const Session session(g);
  CheckFails([&] { session.Run({insert, failure}, {{"index", 3}}); }, {"index 3"});
  const std::vector<Tensor> results = session.Run({after, before});
  CHECK(results[0].ToVector<float>() == std::vector{1.F, 2.F});
  CHECK(results[1].ToVector<float>() == std::vector{0.F, 0.F});
}

TEST_CASE("Declarations of one table must agree on the shape of its values") {
  const Graph g;
  const auto declare = [&](const Shape& shape) {
    const Attrs attrs = {{"key_dtype", DType::kInt32},
                         {"value_dtype", DType::kFloat32},
                         {"value_shape", shape},
                         {"shared_name", std::string("table")}};
    return g.AddNode({.op = "MutableHashTableOfTensorsV2", .attrs = attrs}).output();
  };
  const auto values = [](const Output& handle) {
    const Attrs dtypes = {{"Tkeys", DType::kInt32}, {"Tvalues", DType::kFloat32}};
    return AddOp("LookupTableExportV2", {handle}, dtypes).output(1);
  };
  const Session session(g);
  CHECK(session.Run(values(declare({2}))).shape() == Shape{0, 2});
  const Output wider = declare({3});
  const Output found =
      AddOp("LookupTableFindV2", {wider, Constant(g, 1), Constant(g, {0.F, 0.F, 0.F})}).output();
  for (const Output& result : {values(wider), found})
    CheckFails([&] { session.Run(result); }, {"value_shape", "of 2 and of 3"});
}

}  // namespace
}  // namespace sluice

// Files that NumPy itself writes and reads are in tests/tensorflow/formats_test.py.
#include "sluice/graph/formats/npy.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <string>

#include "sluice/tests/support/scratch_folder.h"

namespace sluice {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::ScratchFolder;
using namespace std::string_literals;

std::string Npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string Array(const std::string& descr, const std::string& shape, const std::string& data = "",
                  const std::string& fortran = "False") {
  return Npy("{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + "}\n",
             data);
}

Tensor Load(const std::string& bytes) { return LoadNpy(ScratchFolder().Write("a.npy", bytes)); }

TEST_CASE("arrays are read in any order") {
  CHECK(Load(Array("'>i2'", "(2L,)", "\x01\x02\xFF\xFE")) ==
        Tensor{258, -2}.ConvertedTo(DType::kInt16));
  CHECK(Load(Array("'|u1'", "(2, 3)", "\1\2\3\4\5\6", "True")) ==
        Tensor{{1, 3, 5}, {2, 4, 6}}.ConvertedTo(DType::kUint8));
  CHECK(Load(Array("'|b1'", "(3,)", "\0\1\x80"s)) == Tensor{false, true, true});
  CHECK(Load(Npy(R"({"shape":(),"fortran_order":False,"descr":"<i1"})", "\7")) ==
        Tensor(std::int8_t{7}));
}

TEST_CASE("strings lose only their padding") {
  CHECK(Load(Array("'|S3'", "(3,)", "a\0bc\0\0\0\0\0"s)) == Tensor{"a\0b"s, "c", ""});
  CHECK(Load(Array("'>U4'", "()", "\0\0\0\xE9\0\0\x20\xAC\0\1\xF6\0\0\0\0\0"s)) == Tensor("é€😀"));
}

TEST_CASE("tensors come back as they were saved") {
  const ScratchFolder folder;
  const auto again = [&](const Tensor& tensor) {
    SaveNpy(tensor, folder / "a.npy");
    return LoadNpy(folder / "a.npy");
  };
  for (const Tensor& tensor : {Tensor(2.5), Tensor{{1}, {2}}, Tensor{"", "a\0b"s}, Tensor(""),
                               Tensor::Zeros(DType::kComplex64, {3, 0})}) {
    CHECK(again(tensor) == tensor);
  }
  CHECK(again(BFloat16(1.5)) == Tensor(1.5F));
}

TEST_CASE("a bad .npy file gives its path and the reason") {
  const auto [bytes, reason] = GENERATE(table<std::string, std::string>({
      {"", "empty"},
      {"1, 2, 3, 4, 5", "not a .npy file"},
      {"PK\3\4 and so on", ".npz"},
      {"\x93NUMPY\x04\x00"s, "version 4"},
      {"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF"s, "4294967295 bytes"},
      {Array("'<f4'", "(2,)").substr(0, 20), "truncated"},
      {Array("'<f4'", "(2,)", "1234567"), "needs 8 bytes, and it has 7"},
      {Array("'<f4'", "(1000000000000,)"), "truncated"},
      {Array("'<f4'", "(4294967296, 4294967296)"), "too large"},
      {Array("'<f4'", "(-1,)"), "malformed"},
      {Array("'<f4'", "(2"), "malformed"},
      {Npy("{'descr': '<f4'}"), "lacks"},
      {Array("'|O'", "(1,)"), "Python objects"},
      {Array("[('a', '<f4')]", "(1,)"), "structured"},
      {Array("'<M8[ns]'", "(1,)"), "<M8[ns]"},
      {Array("'<f16'", "(1,)"), "<f16"},
      {Array("'|S0'", "(1000000000000,)"), "|S0"},
      {Array("'<U1'", "()", "\0\0\x11\0"s), "no Unicode character"},
  }));
  CHECK_THROWS_WITH(Load(bytes), ContainsSubstring("a.npy") && ContainsSubstring(reason));
}

}  // namespace
}  // namespace sluice

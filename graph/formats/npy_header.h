// The text at the start of a .npy file, which is a Python dictionary.
#ifndef SLUICE_GRAPH_FORMATS_NPY_HEADER_H_
#define SLUICE_GRAPH_FORMATS_NPY_HEADER_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "sluice/graph/dtype.h"
#include "sluice/graph/shape.h"

namespace sluice::internal {

struct NpyHeader {
  DType dtype = DType::kUnknown;
  Shape shape;
  // The bytes of one element. Shorter strings are padded with NULs.
  std::size_t item_size = 0;
  // Whether strings are UTF-32.
  bool is_unicode = false;
  bool is_big_endian = false;
  bool is_fortran_order = false;
};

// Throws if the text is malformed, or describes an array that no Tensor can hold.
NpyHeader ParseNpyHeader(std::string_view text);

// The text for a little-endian array in C order, whose strings are bytes.
std::string FormatNpyHeader(DType dtype, const Shape& shape, std::size_t item_size);

}  // namespace sluice::internal

#endif  // SLUICE_GRAPH_FORMATS_NPY_HEADER_H_

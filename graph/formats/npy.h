// Tensors in NumPy's .npy format. See docs/files.md.
#ifndef SLUICE_GRAPH_FORMATS_NPY_H_
#define SLUICE_GRAPH_FORMATS_NPY_H_

#include <filesystem>

#include "sluice/graph/tensor.h"

namespace sluice {

// Reads an array of numbers, bools or strings, in either byte order and either C or Fortran order.
// Unicode strings become UTF-8. Throws for object and structured arrays, and for a damaged file.
Tensor LoadNpy(const std::filesystem::path& path);

// Writes bfloat16, which NumPy lacks, as float32, and strings as byte strings, which cannot end in
// NUL. If this throws, or the process is killed, a file that was at `path` is still whole.
void SaveNpy(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_NPY_H_

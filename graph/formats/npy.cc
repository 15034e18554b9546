#include "sluice/graph/formats/npy.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/formats/bool_bytes.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/npy_header.h"
#include "sluice/graph/message.h"

namespace sluice {
namespace {

using internal::Failure;
using internal::InputFile;
using internal::InvalidArgument;
using internal::NpyHeader;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

// Whether there were that many bytes.
bool TryRead(const InputFile& file, void* data, std::size_t size) {
  if (size == 0 || std::fread(data, size, 1, file.stream) == 1) return true;
  if (std::ferror(file.stream) != 0) throw internal::SystemError(errno);
  return false;
}

void Read(const InputFile& file, void* data, std::size_t size) {
  if (!TryRead(file, data, size)) throw Failure(ErrorCode::kDataLoss, "it is truncated");
}

NpyHeader ReadHeader(const InputFile& file) {
  constexpr std::uint32_t kLongestHeader = 1 << 20;
  if (file.size == 0) throw InvalidArgument("it is empty");
  std::string start(kMagic.size() + 2, '\0');
  if (!TryRead(file, start.data(), start.size()) || !start.starts_with(kMagic)) {
    throw InvalidArgument("it is not a .npy file",
                          start.starts_with("PK") ? "; unzip a .npz file to get its arrays" : "");
  }
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) {
    throw Failure(ErrorCode::kUnimplemented, "it has .npy version ", version, ", not 1, 2 or 3");
  }
  std::uint32_t length = 0;
  Read(file, &length, version == 1 ? 2 : 4);
  if (length > kLongestHeader) {
    throw Failure(ErrorCode::kDataLoss, "its .npy header claims to be ", length, " bytes long");
  }
  std::string text(length, '\0');
  Read(file, text.data(), length);
  return internal::ParseNpyHeader(text);
}

std::span<char> BytesOf(Tensor& tensor) {
  return {static_cast<char*>(tensor.mutable_data()), tensor.num_bytes()};
}

// The elements as they are in the file. Strings come as a vector of bytes.
Tensor ReadItems(const InputFile& file, const NpyHeader& header) {
  const std::int64_t size =
      Shape{header.shape.num_elements(), static_cast<std::int64_t>(header.item_size)}
          .num_elements();
  if (file.size) {
    const std::int64_t left = static_cast<std::int64_t>(*file.size) - std::ftell(file.stream);
    if (left < size) {
      throw Failure(ErrorCode::kDataLoss, "it is truncated: a ", header.dtype, " array of shape ",
                    header.shape, " needs ", size, " bytes, and it has ", left);
    }
  }
  Tensor items = header.dtype == DType::kString ? Tensor::Uninitialized(DType::kUint8, {size})
                                                : Tensor::Uninitialized(header.dtype, header.shape);
  Read(file, items.mutable_data(), size);
  return items;
}

void SwapBytes(std::span<char> bytes, const NpyHeader& header) {
  std::size_t unit = header.item_size;
  if (kComplexes.contains(header.dtype)) unit /= 2;
  if (header.dtype == DType::kString) unit = header.is_unicode ? sizeof(char32_t) : 1;
  for (std::size_t at = 0; at < bytes.size(); at += unit) {
    std::ranges::reverse(bytes.subspan(at, unit));
  }
}

Tensor ToRowMajor(const Tensor& items, const NpyHeader& header) {
  const auto dims = header.shape.dims();
  std::vector<std::size_t> strides = {header.item_size};
  for (const std::int64_t size : dims) strides.push_back(strides.back() * size);

  Tensor result = Tensor::Uninitialized(items.dtype(), items.shape());
  const std::span<char> to = BytesOf(result);
  std::vector<std::int64_t> index(dims.size());
  std::size_t from = 0;
  for (std::size_t at = 0; at < to.size(); at += header.item_size) {
    std::memcpy(&to[at], static_cast<const char*>(items.data()) + from, header.item_size);
    for (std::size_t axis = dims.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < dims[axis]) break;
      index[axis] = 0;
      from -= strides[axis + 1];
    }
  }
  return result;
}

// Rewrites UTF-32 as UTF-8, which is never longer, and pads it with NULs.
void ToUtf8(std::span<char> item) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < item.size(); at += sizeof(char32_t)) {
    std::uint32_t point = 0;
    std::memcpy(&point, &item[at], sizeof(point));
    if (point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF)) {
      throw InvalidArgument("a string holds the code ", point, ", which is no Unicode character");
    }
    if (point < 0x80) {
      item[end++] = static_cast<char>(point);
      continue;
    }
    unsigned trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    item[end++] = static_cast<char>((0xFF80U >> trailing) | (point >> (6 * trailing)));
    while (trailing-- > 0) {
      item[end++] = static_cast<char>(0x80U | ((point >> (6 * trailing)) & 0x3FU));
    }
  }
  std::ranges::fill(item.subspan(end), '\0');
}

Tensor ToStrings(std::span<char> bytes, const NpyHeader& header) {
  Tensor strings = Tensor::Uninitialized(DType::kString, header.shape);
  for (std::string_view& text : strings.mutable_values<std::string_view>()) {
    if (header.is_unicode) ToUtf8(bytes.first(header.item_size));
    text = {bytes.data(), header.item_size};
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    bytes = bytes.subspan(header.item_size);
  }
  return strings.Clone();
}

Tensor ReadArray(const InputFile& file) {
  const NpyHeader header = ReadHeader(file);
  Tensor items = ReadItems(file, header);
  if (header.is_big_endian) SwapBytes(BytesOf(items), header);
  if (header.is_fortran_order) items = ToRowMajor(items, header);
  internal::NormalizeBools(items);
  return header.dtype == DType::kString ? ToStrings(BytesOf(items), header) : items;
}

void WriteHeader(const Tensor& tensor, std::size_t item_size, const internal::Sink& sink) {
  constexpr std::size_t kAlignment = 64;
  std::string text = internal::FormatNpyHeader(tensor.dtype(), tensor.shape(), item_size);
  const std::size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text.append(kAlignment - unpadded % kAlignment, ' ').push_back('\n');
  sink(kMagic);
  sink(std::string{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8U)});
  sink(text);
}

void WriteStrings(const Tensor& tensor, const internal::Sink& sink) {
  const auto strings = tensor.values<std::string_view>();
  std::size_t width = 1;
  for (const std::string_view text : strings) width = std::max(width, text.size());
  WriteHeader(tensor, width, sink);
  const std::string padding(width, '\0');
  for (const std::string_view text : strings) {
    sink(text);
    sink(std::string_view(padding).substr(text.size()));
  }
}

void WriteNumbers(const Tensor& tensor, const internal::Sink& sink) {
  WriteHeader(tensor, SizeOf(tensor.dtype()), sink);
  sink({static_cast<const char*>(tensor.data()), tensor.num_bytes()});
}

}  // namespace

Tensor LoadNpy(const std::filesystem::path& path) {
  Tensor tensor;
  internal::ReadFile(path, [&](const InputFile& file) { tensor = ReadArray(file); });
  return tensor;
}

void SaveNpy(const Tensor& tensor, const std::filesystem::path& path) {
  if (tensor.ragged_rank() > 0) throw InvalidArgument("a .npy file cannot hold a ragged tensor");
  const DType dtype = tensor.dtype() == DType::kBFloat16 ? DType::kFloat32 : tensor.dtype();
  const auto write = dtype == DType::kString ? WriteStrings : WriteNumbers;
  internal::WriteFile(path,
                      [&](const internal::Sink& sink) { write(tensor.ConvertedTo(dtype), sink); });
}

}  // namespace sluice

#include "sluice/ops/features/example.h"

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

// How Protocol Buffers lay out a field.
enum WireType : std::uint8_t { kVarint = 0, kEightBytes = 1, kDelimited = 2, kFourBytes = 5 };

struct Field {
  std::uint64_t number;
  std::uint64_t type;
  // Without its tag or length.
  std::string_view bytes;
};

[[noreturn]] void ThrowMalformed() { throw InvalidArgument("it is not a serialized Example"); }

std::uint64_t TakeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80U) return value;
  }
  ThrowMalformed();
}

Field TakeField(std::string_view& message) {
  const std::uint64_t tag = TakeVarint(message);
  Field field{.number = tag >> 3U, .type = tag & 7U};
  std::uint64_t length = field.type == kEightBytes ? 8 : 4;
  if (field.type == kDelimited) {
    length = TakeVarint(message);
  } else if (field.type == kVarint) {
    std::string_view rest = message;
    TakeVarint(rest);
    length = message.size() - rest.size();
  } else if (field.type != kEightBytes && field.type != kFourBytes) {
    ThrowMalformed();
  }
  if (field.number == 0 || length > message.size()) ThrowMalformed();
  field.bytes = message.substr(0, length);
  message.remove_prefix(length);
  return field;
}

// Calls `visit` for each field that has the number 1, which is the only one that most of the
// messages in an Example have.
template <typename Visit>
void ForEachFirstField(std::string_view message, const Visit& visit) {
  while (!message.empty()) {
    if (const Field field = TakeField(message); field.number == 1) visit(field);
  }
}

std::string_view Nested(const Field& field) {
  if (field.type != kDelimited) ThrowMalformed();
  return field.bytes;
}

template <typename T>
void AppendElement(const T& element, ir::CountedBytes& elements) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(element);
  elements.append(bytes.data(), bytes.size());
}

// Numbers come one to a field, or packed.
void AppendField(Field field, DType dtype, ir::CountedBytes& elements) {
  if (dtype == DType::kString) return AppendElement(Nested(field), elements);
  const WireType single = dtype == DType::kInt64 ? kVarint : kFourBytes;
  if (field.type != single && field.type != kDelimited) ThrowMalformed();
  if (dtype == DType::kInt64) {
    while (!field.bytes.empty()) AppendElement(TakeVarint(field.bytes), elements);
    return;
  }
  if (field.bytes.size() % sizeof(float) != 0) ThrowMalformed();
  elements += field.bytes;
}

}  // namespace

void ListFeatures(std::string_view example, ir::CountedVector<NamedFeature>& features) {
  features.clear();
  ForEachFirstField(example, [&](const Field& map) {
    ForEachFirstField(Nested(map), [&](const Field& entry) {
      NamedFeature& feature = features.emplace_back();
      for (std::string_view rest = Nested(entry); !rest.empty();) {
        const Field field = TakeField(rest);
        if (field.number == 1) feature.name = Nested(field);
        if (field.number == 2) feature.message = Nested(field);
      }
    });
  });
}

bool AppendValues(std::string_view message, DType dtype, ir::CountedBytes& elements) {
  constexpr std::array kListDTypes = {DType::kString, DType::kFloat32, DType::kInt64};
  bool has_list = false;
  while (!message.empty()) {
    const Field list = TakeField(message);
    if (list.number > kListDTypes.size()) continue;
    if (const DType held = kListDTypes[list.number - 1]; held != dtype) {
      throw InvalidArgument("it holds ", held, ", not ", dtype);
    }
    ForEachFirstField(Nested(list),
                      [&](const Field& field) { AppendField(field, dtype, elements); });
    has_list = true;
  }
  return has_list;
}

}  // namespace sluice::internal

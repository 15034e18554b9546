// Copies ICU's data package from standard input to standard output, with only its encodings. ICU's
// own tool for that is not in conda-forge's package.
//
// After a header that starts with its length, a package has a count, and for each item the offsets
// of its name and its data, counted from that count. An item ends where the next one starts.
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

template <typename Number>
Number Read(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number, offset);
  return number;
}

void Append(std::uint32_t number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

int main() {
  std::ios::sync_with_stdio(false);
  std::ostringstream input;
  input << std::cin.rdbuf();
  const std::string_view header = input.view().substr(0, Read<std::uint16_t>(input.view(), 0));
  const std::string_view body = input.view().substr(header.size());
  const auto count = Read<std::uint32_t>(body, 0);
  const auto offset = [&](std::size_t item, std::size_t field) {
    return item < count ? Read<std::uint32_t>(body, 4 + 8 * item + 4 * field) : body.size();
  };

  std::vector<std::pair<std::string, std::string_view>> kept;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view rest = body.substr(offset(i, 0));
    const std::string name(rest.substr(0, rest.find('\0')));
    if (name.ends_with(".cnv") || name.ends_with("/cnvalias.icu")) {
      kept.emplace_back(name, body.substr(offset(i, 1), offset(i + 1, 1) - offset(i, 1)));
    }
  }

  const std::size_t start = 4 + 8 * kept.size();
  std::string table;
  std::string items;
  Append(kept.size(), table);
  for (const auto& [name, data] : kept) {
    Append(start + items.size(), table);
    items += name + '\0';
    constexpr std::size_t kAlignment = 16;
    while ((header.size() + start + items.size()) % kAlignment != 0) items += '\0';
    Append(start + items.size(), table);
    items += data;
  }
  return !kept.empty() && (std::cout << header << table << items).flush() ? 0 : 1;
}

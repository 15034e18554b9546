// Reads the UCI table of handwritten digits.
#ifndef SLUICE_EXAMPLES_DIGIT_TABLE_H_
#define SLUICE_EXAMPLES_DIGIT_TABLE_H_

#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "sluice/sluice.h"

namespace examples {

// Images of 8 by 8 pixels in [0, 1], and the digits that they show.
struct Digits {
  static constexpr int kSide = 8;
  static constexpr std::int64_t kPixels = std::int64_t{kSide} * kSide;

  std::int64_t size() const { return std::ssize(labels); }

  // Some of the rows, without a copy.
  sluice::Tensor Images(std::int64_t first, std::int64_t count) const {
    return sluice::Tensor::Borrow(std::span(pixels).subspan(first * kPixels, count * kPixels),
                                  {count, kSide, kSide, 1});
  }
  sluice::Tensor Labels(std::int64_t first, std::int64_t count) const {
    return sluice::Tensor::Borrow(std::span(labels).subspan(first, count), {count});
  }

  std::vector<float> pixels;
  std::vector<int> labels;
};

struct DigitTable {
  // Holds every fifth row out.
  explicit DigitTable(const std::string& path = "third_party/uci_digits/digits.csv") {
    std::ifstream file(path);
    for (int row = 0; (file >> std::ws).good(); ++row) {
      Digits& part = row % 5 == 4 ? held_out : training;
      for (int i = 0, level = 0; i < Digits::kPixels && (file >> level).ignore(); ++i) {
        part.pixels.push_back(static_cast<float>(level) / 16);
      }
      if (!(file >> part.labels.emplace_back())) throw std::runtime_error(path + " has a bad row");
    }
    if (held_out.size() == 0) throw std::runtime_error("cannot read " + path);
  }

  Digits training;
  Digits held_out;
};

}  // namespace examples

#endif  // SLUICE_EXAMPLES_DIGIT_TABLE_H_

#include "sluice/graph/formats/events/summary_writer.h"

#include <png.h>
#include <unistd.h>
#include <utf8_validity.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "sluice/graph/formats/events/record_file.h"
#include "sluice/graph/formats/graph_file.h"
#include "sluice/graph/message.h"
#include "sluice/proto/event.pb.h"

namespace sluice {
namespace {

using internal::InvalidArgument;
using proto::Summary;

double WallTime() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// TensorBoard reads the files that have "tfevents" in their names, in order of name.
std::string NewFileName() {
  static std::atomic<unsigned> counter;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return internal::Message("events.out.tfevents.", static_cast<std::int64_t>(WallTime()), ".",
                           host.data(), ".", getpid(), ".", counter++);
}

void Append(internal::RecordFile& file, proto::Event event) {
  event.set_wall_time(WallTime());
  if (event.ByteSizeLong() > std::numeric_limits<int>::max()) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "an event can hold at most 2 GB");
  }
  file.Append(event.SerializeAsString());
}

void AppendValue(internal::RecordFile& file, std::string_view tag, std::int64_t step,
                 const std::function<void(Summary::Value&)>& fill) {
  if (tag.empty() || !utf8_range::IsStructurallyValid(tag)) {
    throw InvalidArgument("a summary's tag must be UTF-8 text, and not empty");
  }
  proto::Event event;
  event.set_step(step);
  Summary::Value& value = *event.mutable_summary()->add_value();
  value.set_tag(tag);
  try {
    fill(value);
  } catch (const Error& error) {
    throw internal::Failure(error.code(), "summary '", tag, "': ", error.what());
  }
  Append(file, std::move(event));
}

Tensor AsDoubles(const Tensor& tensor) {
  if (!kReals.contains(tensor.dtype())) {
    throw InvalidArgument("it needs real numbers, not ", tensor.dtype());
  }
  return tensor.flat_values().ConvertedTo(DType::kFloat64);
}

void FillHistogram(std::span<const double> values, Summary::Histogram& histogram) {
  if (values.empty()) return;
  double sum = 0;
  double sum_squares = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) throw InvalidArgument("a histogram cannot hold ", value);
    sum += value;
    sum_squares += value * value;
  }
  const auto [min, max] = std::ranges::minmax(values);
  const int buckets = min == max ? 1 : 30;
  std::vector<double> limits;
  for (int i = 1; i <= buckets; ++i) limits.push_back(std::lerp(min, max, 1.0 * i / buckets));
  std::vector<double> counts(buckets);
  for (const double value : values) {
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()];
  }
  histogram.set_min(min);
  histogram.set_max(max);
  histogram.set_num(static_cast<double>(values.size()));
  histogram.set_sum(sum);
  histogram.set_sum_squares(sum_squares);
  histogram.mutable_bucket_limit()->Assign(limits.begin(), limits.end());
  histogram.mutable_bucket()->Assign(counts.begin(), counts.end());
}

std::vector<std::uint8_t> Pixels(const Tensor& image) {
  if (image.dtype() == DType::kUint8) return image.ToVector<std::uint8_t>();
  if (!kFloats.contains(image.dtype())) {
    throw InvalidArgument("an image is uint8 or floating-point, not ", image.dtype());
  }
  const Tensor levels = AsDoubles(image);
  std::vector<std::uint8_t> pixels;
  pixels.reserve(levels.num_elements());
  for (const double level : levels.values<double>()) {
    pixels.push_back(level > 0 ? std::lround(std::min(level, 1.0) * 255) : 0);
  }
  return pixels;
}

void FillImage(const Tensor& image, Summary::Image& message) {
  constexpr std::array<png_uint_32, 4> kFormats = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                   PNG_FORMAT_RGBA};
  constexpr std::int64_t kLongestSide = 16384;
  const Shape& shape = image.shape();
  const std::int64_t channels = shape.rank() == 3 ? shape[2] : shape.rank() == 2 ? 1 : 0;
  if (channels < 1 || channels > 4 || std::min(shape[0], shape[1]) < 1 ||
      std::max(shape[0], shape[1]) > kLongestSide) {
    throw InvalidArgument(
        "an image is (height, width) or (height, width, 1 to 4), with sides of 1 to ", kLongestSide,
        ", not ", shape);
  }
  const std::vector<std::uint8_t> pixels = Pixels(image);
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(shape[1]),
                .height = static_cast<png_uint_32>(shape[0]),
                .format = kFormats.at(channels - 1)};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string& bytes = *message.mutable_encoded_image_string();
  bytes.resize(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw internal::Failure(ErrorCode::kInternal, "cannot make a PNG: ", png.message);
  }
  bytes.resize(size);
  message.set_height(static_cast<int>(png.height));
  message.set_width(static_cast<int>(png.width));
  message.set_colorspace(static_cast<int>(channels));
}

}  // namespace

SummaryWriter::SummaryWriter(const std::filesystem::path& folder)
    : file_(std::make_shared<internal::RecordFile>(folder / NewFileName())) {
  proto::Event event;
  event.set_file_version("brain.Event:2");
  Append(*file_, std::move(event));
}

SummaryWriter::SummaryWriter(const std::filesystem::path& folder, const Graph& graph)
    : SummaryWriter(folder) {
  AddGraph(graph);
}

const std::filesystem::path& SummaryWriter::path() const { return file_->path(); }

void SummaryWriter::AddGraph(const Graph& graph) const {
  proto::Event event;
  event.set_graph_def(SerializeGraph(graph));
  Append(*file_, std::move(event));
}

void SummaryWriter::AddScalar(std::string_view tag, const Tensor& value, std::int64_t step) const {
  AppendValue(*file_, tag, step, [&](Summary::Value& summary) {
    summary.set_simple_value(static_cast<float>(AsDoubles(value).scalar<double>()));
  });
}

void SummaryWriter::AddHistogram(std::string_view tag, const Tensor& values,
                                 std::int64_t step) const {
  AppendValue(*file_, tag, step, [&](Summary::Value& summary) {
    FillHistogram(AsDoubles(values).values<double>(), *summary.mutable_histo());
  });
}

void SummaryWriter::AddText(std::string_view tag, std::string_view text, std::int64_t step) const {
  AppendValue(*file_, tag, step, [&](Summary::Value& summary) {
    summary.mutable_metadata()->mutable_plugin_data()->set_plugin_name("text");
    summary.mutable_tensor()->set_dtype(proto::DT_STRING);
    summary.mutable_tensor()->add_string_val(text);
  });
}

void SummaryWriter::AddImage(std::string_view tag, const Tensor& image, std::int64_t step) const {
  AppendValue(*file_, tag, step,
              [&](Summary::Value& summary) { FillImage(image, *summary.mutable_image()); });
}

void SummaryWriter::Close() const { file_->Close(); }

}  // namespace sluice

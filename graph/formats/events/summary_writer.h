// Event files, which TensorBoard shows. See docs/drawing.md.
#ifndef SLUICE_GRAPH_FORMATS_EVENTS_SUMMARY_WRITER_H_
#define SLUICE_GRAPH_FORMATS_EVENTS_SUMMARY_WRITER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "sluice/graph/graph.h"
#include "sluice/graph/tensor.h"

namespace sluice {

namespace internal {
class RecordFile;
}  // namespace internal

// Writes a new event file. What a call adds is in the file when it returns, so TensorBoard can
// watch a run, and a process that is killed loses nothing. A call that throws adds nothing.
//
// This is a handle: copies write to the same file, which is closed when the last is destroyed. All
// methods are safe to call from several threads. A tag is any UTF-8 text that is not empty, and
// TensorBoard groups tags by what comes before a slash.
class SummaryWriter {
 public:
  // Creates `folder` if need be, and a file in it whose name no other has.
  explicit SummaryWriter(const std::filesystem::path& folder);
  // The same, followed by AddGraph().
  SummaryWriter(const std::filesystem::path& folder, const Graph& graph);

  const std::filesystem::path& path() const;

  // Adds the graph as it is now.
  void AddGraph(const Graph& graph) const;

  // Adds a point to a curve. `value` is one real number, which is kept as a float32.
  void AddScalar(std::string_view tag, const Tensor& value, std::int64_t step) const;

  // Adds the counts of real `values` in 30 equal buckets. Throws if any is NaN or infinite.
  void AddHistogram(std::string_view tag, const Tensor& values, std::int64_t step) const;

  // Adds text, which TensorBoard shows as Markdown.
  void AddText(std::string_view tag, std::string_view text, std::int64_t step) const;

  // Adds an image of shape (height, width) or (height, width, channels), where the channels are
  // grey or RGB, and then perhaps alpha. Pixels are uint8, or floats that are clamped to [0, 1].
  void AddImage(std::string_view tag, const Tensor& image, std::int64_t step) const;

  // Closes the file. Closing again does nothing, and adding to it throws.
  void Close() const;

 private:
  std::shared_ptr<internal::RecordFile> file_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_FORMATS_EVENTS_SUMMARY_WRITER_H_

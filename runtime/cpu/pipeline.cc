#include "sluice/runtime/cpu/pipeline.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu {
namespace {

using dense::Range;
using ir::prim::Pipeline;

constexpr std::int64_t kFloatBytes = sizeof(float);
// The buffers of a stage's kernel. Its other inputs follow.
enum Slot : std::uint8_t { kImages, kResult, kOthers };

struct Stage {
  std::int64_t row_bytes() const { return shape[1] * shape[2] * kFloatBytes; }

  std::variant<ir::prim::Convolution, ir::prim::Pooling> primitive;
  std::array<std::int64_t, 3> input_shape, shape;
  std::vector<internal::BoundView> others;
  bool has_residual = false;
  // Where a thread keeps the rows that the next stage needs, and the most that there are.
  std::int64_t held_at = 0;
  std::int64_t most_held = 0;
};

// One stage's work on one band.
struct Action {
  int stage;
  const internal::Kernel* kernel;
  std::int64_t first_input_row;
  Range rows;
  // Of the rows that are held from earlier bands, those that are needed again.
  Range kept;
};

class PipelineKernel final : public internal::Kernel {
 public:
  PipelineKernel(const Pipeline& pipeline, const internal::BoundInstruction& instruction,
                 ThreadPool& pool, DenseKernels& serial)
      : pool_(pool), input_(instruction.inputs[0]), output_(instruction.outputs[0]) {
    std::array shape = {input_.shape[1], input_.shape[2], input_.shape[3]};
    auto others = instruction.inputs.begin() + 1;
    for (const Pipeline::Stage& stage : pipeline.stages) {
      const auto* convolution = std::get_if<ir::prim::Convolution>(&stage.primitive);
      stages_.push_back({stage.primitive,
                         std::exchange(shape, stage.shape),
                         stage.shape,
                         {others, others + stage.other_inputs},
                         convolution != nullptr && convolution->epilogue.residual});
      others += stage.other_inputs;
    }

    const std::int64_t height = shape[0];
    const std::int64_t band = BandHeight();
    const std::int64_t wanted = pool.threads() / std::gcd(input_.shape[0], pool.threads());
    scripts_.resize(std::clamp<std::int64_t>(height / 4, 1, wanted));
    for (std::int64_t part = 0; part < std::ssize(scripts_); ++part) {
      const Range rows = dense::Share(height, std::ssize(scripts_), part);
      std::vector<Range> held(stages_.size(), {0, 0});
      for (std::int64_t row = rows.begin; row < rows.end; row += band) {
        Plan(static_cast<int>(stages_.size()) - 1, {row, std::min(row + band, rows.end)}, held,
             scripts_[part], instruction.sizes, serial);
      }
    }
    for (Stage& stage : std::span(stages_).first(stages_.size() - 1)) {
      stage.held_at = thread_bytes_ = dense::RoundUp(thread_bytes_, dense::kCacheLine);
      thread_bytes_ += stage.most_held * stage.row_bytes();
    }
    thread_bytes_ = dense::RoundUp(thread_bytes_, dense::kCacheLine);
  }

  // For each thread, the kernels' scratch and then the held rows.
  std::size_t scratch_bytes() const override { return thread_bytes_ * pool_.threads(); }

  void Run(const internal::Memory& memory) const override {
    const auto parts = std::ssize(scripts_);
    pool_.Run(static_cast<int>(input_.shape[0] * parts), [&](int task, int thread) {
      for (const Action& action : scripts_[task % parts]) {
        Perform(action, task / parts, memory, memory.scratch + thread * thread_bytes_);
      }
    });
  }

 private:
  // The rows of the result in a band, so that all that it holds takes a part of the second cache.
  std::int64_t BandHeight() const {
    constexpr std::int64_t kBandBytes = 256 << 10;
    std::int64_t bytes = 0;
    for (const Stage& stage : stages_) bytes += stage.shape[0] * stage.row_bytes();
    const std::int64_t height = kBandBytes * stages_.back().shape[0] / bytes;
    return height < 4 ? std::max<std::int64_t>(height, 1) : height / 4 * 4;
  }

  // Appends the actions after which stage `number` holds the rows `needed`.
  void Plan(int number, Range needed, std::vector<Range>& held, std::vector<Action>& script,
            const ir::SizeValues& sizes, DenseKernels& serial) {
    Stage& stage = stages_[number];
    const Range before = std::exchange(held[number], needed);
    const Range rows = {std::clamp(before.end, needed.begin, needed.end), needed.end};
    stage.most_held = std::max(stage.most_held, needed.size());
    Action action{.stage = number,
                  .rows = rows,
                  .kept = {needed.begin - before.begin, rows.begin - before.begin}};
    if (rows.size() > 0) {
      const auto slide = std::visit([](const auto& p) { return p.slides[0]; }, stage.primitive);
      const std::int64_t top = rows.begin * slide.stride - sizes(slide.pad);
      const std::int64_t reach =
          (rows.size() - 1) * slide.stride + (sizes(slide.extent) - 1) * slide.dilation + 1;
      const Range inputs = {std::clamp<std::int64_t>(top, 0, stage.input_shape[0]),
                            std::clamp<std::int64_t>(top + reach, 0, stage.input_shape[0])};
      if (number > 0) Plan(number - 1, inputs, held, script, sizes, serial);
      action.first_input_row = inputs.begin;
      const std::int64_t pad = std::max<std::int64_t>(-top, 0);
      auto& kernel = kernels_[{number, inputs.size(), rows.size(), pad}];
      if (!kernel) kernel = Bind(stage, inputs.size(), rows.size(), pad, sizes, serial);
      thread_bytes_ = std::max<std::int64_t>(thread_bytes_, kernel->scratch_bytes());
      action.kernel = kernel.get();
    }
    script.push_back(action);
  }

  static std::unique_ptr<internal::Kernel> Bind(const Stage& stage, std::int64_t input_rows,
                                                std::int64_t rows, std::int64_t pad,
                                                const ir::SizeValues& sizes, DenseKernels& serial) {
    const auto band = [](Slot slot, std::int64_t height, const std::array<std::int64_t, 3>& shape) {
      const std::int64_t row = shape[1] * shape[2];
      return internal::BoundView{slot,
                                 DType::kFloat32,
                                 {1, height, shape[1], shape[2]},
                                 {height * row, row, shape[2], 1},
                                 0};
    };
    std::vector inputs = {band(kImages, input_rows, stage.input_shape)};
    for (const internal::BoundView& other : stage.others) {
      inputs.push_back(other);
      inputs.back().buffer = kOthers + static_cast<int>(inputs.size()) - 2;
    }
    return std::visit(
        [&](auto primitive) {
          primitive.slides[0].pad = pad;
          return serial.Bind(primitive,
                             {primitive, inputs, {band(kResult, rows, stage.shape)}, sizes});
        },
        stage.primitive);
  }

  void Perform(const Action& action, std::int64_t image, const internal::Memory& memory,
               std::byte* scratch) const {
    const Stage& stage = stages_[action.stage];
    // The address of a row of the image in `buffer`, which has `shape`.
    const auto row_in = [&](int buffer, const std::array<std::int64_t, 3>& shape,
                            std::int64_t row) {
      return static_cast<float*>(memory.buffers[buffer]) +
             (image * shape[0] + row) * shape[1] * shape[2];
    };
    std::array<void*, kOthers + 3> buffers;
    buffers[kImages] =
        action.stage == 0
            ? static_cast<void*>(row_in(input_.buffer, stage.input_shape, action.first_input_row) +
                                 input_.offset)
            : scratch + stages_[action.stage - 1].held_at;
    if (&stage == &stages_.back()) {
      buffers[kResult] = row_in(output_.buffer, stage.shape, action.rows.begin) + output_.offset;
    } else {
      std::byte* const held = scratch + stage.held_at;
      const std::int64_t kept_bytes = action.kept.size() * stage.row_bytes();
      if (kept_bytes > 0)
        std::memmove(held, held + action.kept.begin * stage.row_bytes(), kept_bytes);
      buffers[kResult] = held + kept_bytes;
    }
    for (std::size_t i = 0; i < stage.others.size(); ++i) {
      const int buffer = stage.others[i].buffer;
      const bool is_residual = stage.has_residual && i + 1 == stage.others.size();
      buffers[kOthers + i] =
          is_residual ? row_in(buffer, stage.shape, action.rows.begin) : memory.buffers[buffer];
    }
    if (action.kernel != nullptr) action.kernel->Run({buffers.data(), scratch});
  }

  ThreadPool& pool_;
  internal::BoundView input_, output_;
  std::vector<Stage> stages_;
  // By stage, rows of input, rows of output and padding above.
  std::map<std::array<std::int64_t, 4>, std::unique_ptr<internal::Kernel>> kernels_;
  // For each of the parts that an image is cut into among threads.
  std::vector<std::vector<Action>> scripts_;
  std::int64_t thread_bytes_ = 0;
};

}  // namespace

std::unique_ptr<internal::Kernel> BindPipeline(const Pipeline& pipeline,
                                               const internal::BoundInstruction& instruction,
                                               ThreadPool& pool, DenseKernels& serial) {
  return std::make_unique<PipelineKernel>(pipeline, instruction, pool, serial);
}

}  // namespace sluice::cpu

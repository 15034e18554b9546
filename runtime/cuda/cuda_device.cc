#include "sluice/runtime/cuda/cuda_device.h"

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/overload.h"
#include "sluice/graph/message.h"
#include "sluice/runtime/cuda/gpu.h"
#include "sluice/runtime/cuda/loops.h"
#include "sluice/runtime/cuda/matmul.h"
#include "sluice/runtime/cuda/sequences.h"
#include "sluice/runtime/cuda/stream.h"
#include "sluice/runtime/cuda/windows.h"

namespace sluice::cuda {
namespace {

namespace prim = ir::prim;

class CudaDevice final : public internal::Device {
 public:
  CudaDevice(Gpu& gpu, bool allow_tf32) : gpu_(&gpu), allow_tf32_(allow_tf32) {}
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override { gpu_->Trim(); }

  std::string name() const override { return gpu_->name(); }
  internal::MemorySpace* space() const override { return gpu_; }
  std::unique_ptr<internal::Stream> NewStream() override { return MakeStream(*gpu_); }

  std::unique_ptr<internal::Kernel> Bind(const internal::BoundInstruction& instruction) override {
    const Gpu::Current current(*gpu_);
    auto steps = std::make_unique<Steps>(*gpu_, allow_tf32_);
    Add(*steps, instruction);
    return steps;
  }

  void FinishBinding() override {
    const Gpu::Current current(*gpu_);
    gpu_->kernels().Compile();
  }

 private:
  void Add(Steps& steps, const internal::BoundInstruction& instruction) {
    const auto& in = instruction.inputs;
    const Array out = instruction.outputs[0];
    const auto slides = [&](const auto& primitive, const Numbers& input, const Numbers& output) {
      return BindSlides(primitive.slides, instruction.sizes, input, output);
    };
    const absl::Overload add{
        [&](const prim::Loop& loop) {
          std::vector<Array> arrays(in.begin(), in.end());
          arrays.insert(arrays.end(), instruction.outputs.begin(), instruction.outputs.end());
          AddLoop(steps, {instruction.sizes(loop.shape), loop.row_axes, loop.terms, loop.stores,
                          std::move(arrays)});
        },
        [&](const prim::Assemble&) {
          for (std::size_t i = 0; i < in.size(); ++i) AddCopy(steps, in[i], instruction.outputs[i]);
        },
        [&](const prim::Iota&) { AddIota(steps, out); },
        [&](const prim::Gather&) { AddGather(steps, in[0], in[1], out); },
        [&](const prim::Scatter& scatter) {
          AddScatter(steps, scatter.op, in[0], in[1], in[2], out);
        },
        [&](const prim::Scan& scan) { AddScan(steps, scan.op, in[0], out); },
        [&](const prim::Sort& sort) { AddSort(steps, sort.descending, in[0], out); },
        [&](const prim::Random&) { AddRandom(steps, in[0], out); },
        [&](const prim::Fourier& fourier) {
          AddFourier(steps, fourier.radices, in[0], in[1], out);
        },
        [&](const prim::Matmul& matmul) {
          AddMatmul(steps, in[0], in[1], out, {matmul.epilogue, in});
        },
        [&](const prim::Convolution& convolution) {
          AddConvolution(steps, slides(convolution, in[0].shape, out.shape), in[0], in[1], out,
                         {convolution.epilogue, in}, filters_);
        },
        [&](const prim::FilterGradient& gradient) {
          AddFilterGradient(steps, slides(gradient, in[0].shape, in[1].shape), in[0], in[1], out);
        },
        [&](const prim::Pooling& pooling) {
          AddPooling(steps, pooling.kind, slides(pooling, in[0].shape, out.shape), in[0], out);
        },
        [&](const prim::PoolingGradient& gradient) {
          AddPoolingGradient(steps, gradient.kind, slides(gradient, out.shape, in[0].shape), in[0],
                             in.back(), out);
        },
        [](const auto&) {
          throw internal::Failure(ErrorCode::kInternal, "a GPU does not run this primitive");
        },
    };
    std::visit(add, instruction.primitive);
  }

  Gpu* gpu_;
  bool allow_tf32_;
  FilterCache filters_;
};

}  // namespace

std::vector<GpuReport> ListGpus() {
  std::vector<GpuReport> reports;
  for (Gpu* gpu : ThisMachine().gpus) {
    const auto& [model, bytes, architecture, problem] = gpu->properties();
    reports.push_back(
        {gpu, internal::Message(model, ", ", bytes >> 20U, " MiB, sm_", architecture), problem});
  }
  return reports;
}

std::string WhyNoGpus() { return ThisMachine().problem; }

std::vector<std::string> MissingLibraries() {
  std::vector<std::string> missing;
  if (const std::string& problem = TheCublasLt().problem; !problem.empty()) {
    missing.push_back("matmuls are slow without cuBLASLt: " + problem);
  }
  if (const std::string& problem = TheCudnn().problem; !problem.empty()) {
    missing.push_back("convolutions are slow without cuDNN: " + problem);
  }
  return missing;
}

std::unique_ptr<internal::Device> MakeDevice(const GpuReport& gpu, bool allow_tf32) {
  return std::make_unique<CudaDevice>(static_cast<Gpu&>(*gpu.space), allow_tf32);
}

}  // namespace sluice::cuda

#include "sluice/tests/runtime/cpu/loop/rig.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "hwy/aligned_allocator.h"
#include "hwy/targets.h"
#include "sluice/runtime/cpu/cpu_device.h"
#include "sluice/runtime/cpu/flush_denormals.h"

namespace sluice::cpu {
namespace {

using ir::prim::Term;

internal::Device& DeviceWith(int threads) {
  static std::map<int, std::unique_ptr<internal::Device>> devices;
  if (!devices.contains(threads)) devices[threads] = MakeDevice(threads);
  return *devices[threads];
}

void Restrict(std::int64_t targets) {
  hwy::SetSupportedTargetsForTest(targets);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace

internal::BoundView Rig::Add(const Tensor& value, bool constant) {
  const Dims shape(value.shape().dims().begin(), value.shape().dims().end());
  Dims strides(shape.size(), 1);
  for (auto i = std::ssize(shape) - 1; i > 0; --i) strides[i - 1] = strides[i] * shape[i];
  const int number = static_cast<int>(buffers_.size());
  buffers_.push_back(std::make_shared<Tensor>(value.Clone()));
  return {number, value.dtype(), shape, strides, 0, constant ? buffers_.back() : nullptr};
}

void Rig::Run(const ir::Primitive& primitive, const Views& inputs, const Views& outputs) {
  const FlushDenormals mode;
  const ir::SizeTable table;
  const auto kernel =
      DeviceWith(threads_).Bind({primitive, inputs, outputs, ir::SizeValues(table)});
  std::vector<void*> addresses(buffers_.size());
  std::ranges::transform(buffers_, addresses.begin(), [](auto& b) { return b->mutable_data(); });
  hwy::AlignedVector<std::byte> scratch(kernel->scratch_bytes(), std::byte{0x7B});
  kernel->Run({addresses.data(), scratch.data()});
}

Tensor Map(ir::ScalarOp op, const std::vector<Tensor>& inputs, DType result) {
  Rig rig;
  const auto output = rig.Add(Tensor::Zeros(result, inputs[0].shape()));
  ir::prim::Loop loop = {.shape = {output.shape.begin(), output.shape.end()}};
  Views views;
  for (const Tensor& input : inputs) {
    loop.terms.push_back({Term::kLoad, {}, input.dtype(), {static_cast<int>(views.size())}});
    views.push_back(rig.Add(input));
  }
  loop.stores = {static_cast<int>(views.size())};
  loop.terms.push_back({Term::kMap, op, result, {0, 1, 2}});
  rig.Run(loop, views, {output});
  return rig.buffer(output);
}

Tensor Reduce(ir::ScalarOp op, const Tensor& x, int axis, int threads) {
  Rig rig(threads);
  auto input = rig.Add(x);
  std::swap(input.shape[axis], input.shape[1]);
  std::swap(input.strides[axis], input.strides[1]);
  const auto output = rig.Add(Tensor::Zeros(x.dtype(), {input.shape[0]}));
  const std::vector<Term> terms = {{Term::kLoad, {}, x.dtype()}, {Term::kReduce, op, x.dtype()}};
  rig.Run(ir::prim::Loop{{input.shape[0], input.shape[1]}, 1, terms, {1}}, {input}, {output});
  return rig.buffer(output);
}

UseInstructionSet::UseInstructionSet(std::int64_t target) { Restrict(target); }

UseInstructionSet::~UseInstructionSet() { Restrict(0); }

std::vector<std::int64_t> InstructionSets() {
  std::vector<std::int64_t> targets = {HWY_SSE2, HWY_AVX2, HWY_AVX3};
  std::erase_if(targets,
                [](std::int64_t target) { return (hwy::SupportedTargets() & target) == 0; });
  return targets;
}

}  // namespace sluice::cpu

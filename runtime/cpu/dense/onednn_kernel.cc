#include "sluice/runtime/cpu/dense/onednn_kernel.h"

#include <cmath>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"
#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/dense/shares.h"

namespace sluice::cpu::dense {
namespace {

// oneDNN's ReLU loses NaN, but its PReLU does not. This slope takes negative numbers to +0.
constexpr float kReluSlope = -0.F;

template <typename Function>
auto TranslatingErrors(const Function& function) {
  try {
    return function();
  } catch (const dnnl::error& error) {
    const bool exhausted = error.status == dnnl_out_of_memory;
    throw internal::Failure(exhausted ? ErrorCode::kResourceExhausted : ErrorCode::kInternal,
                            "oneDNN failed with status ", error.status, ": ", error.what());
  }
}

const dnnl::engine& Engine() {
  // Never destroyed, so that a static Session can still use it at exit.
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

class PoolAdapter final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit PoolAdapter(ThreadPool& pool) : pool_(pool) {}

  int get_num_threads() const override { return pool_.threads(); }
  bool get_in_parallel() const override { return is_in_task; }
  std::uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    pool_.Run(count, [&](int number, int /*thread*/) {
      const absl::Cleanup restore = [was = std::exchange(is_in_task, true)] { is_in_task = was; };
      task(number, count);
    });
  }

 private:
  static inline thread_local bool is_in_task = false;
  ThreadPool& pool_;
};

// A primitive that several threads can run at once, each on memory of its own.
class SharedPrimitive {
 public:
  // `arguments` are oneDNN's numbers for them, and do not include the scratchpad.
  SharedPrimitive(const dnnl::primitive_desc_base& description, std::vector<int> arguments,
                  ThreadPool& pool)
      : description_(description),
        primitive_(description.get()),
        arguments_(std::move(arguments)),
        pool_(pool) {
    arguments_.push_back(DNNL_ARG_SCRATCHPAD);
    idle_.push_back(NewCall());
  }

  std::int64_t scratch_bytes() const {
    return RoundUp(static_cast<std::int64_t>(description_.scratchpad_desc().get_size()),
                   kCacheLine);
  }

  // `data` has the address of each argument, in order, once those that are null are left out.
  void Run(std::initializer_list<const void*> data, std::byte* scratch) const {
    std::list<Call> borrowed;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      borrowed.splice(borrowed.end(), idle_, idle_.begin());
    }
    const Call& call = borrowed.empty() ? borrowed.emplace_back(NewCall()) : borrowed.front();
    auto memory = call.memories.begin();
    for (const void* address : data) {
      if (address != nullptr) (memory++)->set_data_handle(const_cast<void*>(address));
    }
    memory->set_data_handle(scratch);
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive_.get(), call.stream.get(),
                               static_cast<int>(call.arguments.size()), call.arguments.data()),
        "could not execute a primitive");
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), borrowed);
  }

 private:
  // What one run changes. There are as many as there have been runs at once.
  struct Call {
    dnnl::stream stream;
    std::vector<dnnl::memory> memories;
    std::vector<dnnl_exec_arg_t> arguments;
  };

  Call NewCall() const {
    Call call{dnnl::threadpool_interop::make_stream(Engine(), &pool_)};
    for (const int argument : arguments_) {
      // oneDNN does not describe a PReLU's slope.
      const bool slope = argument % DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE == DNNL_ARG_WEIGHTS &&
                         argument != DNNL_ARG_WEIGHTS;
      const dnnl::memory::desc array =
          slope ? dnnl::memory::desc({1}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::a)
                : description_.query_md(dnnl::query::exec_arg_md, argument);
      call.memories.emplace_back(array, Engine(), nullptr);
      call.arguments.push_back({argument, call.memories.back().get()});
    }
    return call;
  }

  dnnl::primitive_desc_base description_;
  dnnl::primitive primitive_;
  std::vector<int> arguments_;
  mutable PoolAdapter pool_;
  mutable std::mutex mutex_;
  mutable std::list<Call> idle_;
};

dnnl::primitive_attr WithOwnScratchpad() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

WeightCache::Layout LayoutOf(const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  // The layouts of panels start with a positive number.
  WeightCache::Layout layout = {0};
  for (const dnnl::memory::dims& part :
       {from.get_dims(), from.get_strides(), to.get_padded_dims(), to.get_strides(),
        to.get_inner_blks(), to.get_inner_idxs()}) {
    layout.push_back(std::ssize(part));
    layout.insert(layout.end(), part.begin(), part.end());
  }
  return layout;
}

class OnednnKernel final : public internal::Kernel {
 public:
  OnednnKernel(const dnnl::primitive_desc& description, std::vector<int> arguments,
               const dnnl::memory::desc& weights, const Operands& operands, ThreadPool& pool,
               WeightCache& cache)
      : operands_(operands),
        primitive_(description, std::move(arguments), pool),
        scratch_bytes_(primitive_.scratch_bytes()) {
    const dnnl::memory::desc packed = description.weights_desc();
    if (packed == weights) return;
    const auto make_reorder = [&] {
      reorder_.emplace(
          dnnl::reorder::primitive_desc(Engine(), weights, Engine(), packed, WithOwnScratchpad()),
          std::vector{DNNL_ARG_FROM, DNNL_ARG_TO}, pool);
    };
    if (!operands.constant_weights) {
      make_reorder();
      packed_offset_ = std::max(scratch_bytes_, reorder_->scratch_bytes());
      scratch_bytes_ = packed_offset_ + static_cast<std::int64_t>(packed.get_size());
      return;
    }
    const std::byte* source = operands.weights.In(*operands.constant_weights);
    packed_ = cache.Get(*operands.constant_weights, source, LayoutOf(weights, packed),
                        packed.get_size(), [&](std::byte* to) {
                          make_reorder();
                          std::vector<std::byte> scratch(reorder_->scratch_bytes());
                          reorder_->Run({source, to}, scratch.data());
                          reorder_.reset();
                        });
  }

  // oneDNN's scratchpad, and then the packed copy of weights that are not constant.
  std::size_t scratch_bytes() const override { return scratch_bytes_; }

  void Run(const internal::Memory& memory) const override {
    TranslatingErrors([&] {
      const std::byte* weights = packed_ ? packed_.get() : operands_.weights.In(memory);
      if (reorder_) {
        reorder_->Run({weights, memory.scratch + packed_offset_}, memory.scratch);
        weights = memory.scratch + packed_offset_;
      }
      primitive_.Run({operands_.input.In(memory), weights, operands_.output.In(memory),
                      operands_.bias.In(memory), operands_.residual.In(memory),
                      operands_.lower == 0 ? &kReluSlope : nullptr},
                     memory.scratch);
    });
  }

 private:
  Operands operands_;
  SharedPrimitive primitive_;
  std::int64_t scratch_bytes_;
  std::shared_ptr<const std::byte> packed_;
  std::optional<SharedPrimitive> reorder_;
  std::int64_t packed_offset_ = 0;
};

}  // namespace

std::unique_ptr<internal::Kernel> MakeOnednnKernel(const Arrays& arrays, bool may_pack,
                                                   DescribePrimitive describe,
                                                   const Operands& operands, ThreadPool& pool,
                                                   WeightCache& cache) {
  const bool relu = operands.lower == 0;
  if (operands.upper != Finish{}.upper || (!relu && operands.lower != Finish{}.lower))
    return nullptr;
  if (!arrays.input || !arrays.weights || !arrays.output) return nullptr;

  return TranslatingErrors([&]() -> std::unique_ptr<internal::Kernel> {
    Arrays wanted = arrays;
    if (may_pack) {
      wanted.weights = {arrays.weights.get_dims(), dnnl::memory::data_type::f32,
                        dnnl::memory::format_tag::any};
    }
    std::vector<int> arguments = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    if (operands.bias) {
      arguments.push_back(DNNL_ARG_BIAS);
    } else {
      wanted.bias = {};
    }
    dnnl::post_ops epilogue;
    if (operands.residual) {
      arguments.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(epilogue.len()) | DNNL_ARG_SRC_1);
      epilogue.append_binary(dnnl::algorithm::binary_add, arrays.output);
    }
    if (relu) {
      arguments.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(epilogue.len()) | DNNL_ARG_WEIGHTS);
      epilogue.append_prelu(/*mask=*/0);
    }
    dnnl::primitive_attr attributes = WithOwnScratchpad();
    attributes.set_post_ops(epilogue);

    // A setting of the calling thread, which primitives take on as they are made.
    dnnl_threadpool_interop_set_max_concurrency(pool.threads());
    const dnnl::primitive_desc description = describe(Engine(), wanted, attributes);
    if (!description ||
        std::string_view(description.impl_info_str()).find("ref") != std::string_view::npos) {
      return nullptr;
    }
    return std::make_unique<OnednnKernel>(description, std::move(arguments), arrays.weights,
                                          operands, pool, cache);
  });
}

}  // namespace sluice::cpu::dense

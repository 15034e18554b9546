// Expands branches and loops into instructions that hold programs of their own.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/body.h"
#include "sluice/ops/list_values.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
#include "sluice/ops/primitives/list_type.h"
#include "sluice/runtime/compiler/region.h"

namespace sluice::compiler {
namespace {

using internal::InvalidArgument;
using ir::Value;
using ir::Values;

Value Truth(const Value& condition) {
  ir::Builder& builder = *condition.builder;
  if (condition.dtype() == DType::kResource) throw InvalidArgument("a handle is not a condition");
  if (condition.rank() > 0)
    return builder.FromSizes(DType::kBool, {}, {Less(0, condition.count())});
  if (condition.dtype() == DType::kString) return !Equal(condition, builder.Constant(""));
  return Cast(condition, DType::kBool);
}

Value Only(const Values& results) {
  if (results.size() != 1) throw InvalidArgument("a condition gives ", results.size(), " results");
  return results[0];
}

// The types of the values that come out of a branch or go round a loop.
class Covers {
 public:
  explicit Covers(ir::SizeTable& table) : table_(&table), first_symbol_(table.end()) {}

  const std::vector<ir::Type>& types() const { return types_; }
  // The sizes among them that differ from one time to another.
  const ir::Sizes& symbols() const { return symbols_; }
  int first_symbol() const { return first_symbol_; }

  void Add(const Value& value) {
    types_.push_back({value.dtype(), value.shape(), value.list});
    if (value.list) Widen(types_.size() - 1, value);
  }

  // Makes a type cover `value` too, and returns whether it changed.
  bool Widen(std::size_t index, const Value& value) {
    ir::Type& type = types_[index];
    if (type.dtype == DType::kResource || value.dtype() != type.dtype ||
        value.rank() != std::ssize(type.shape) || !value.list != !type.list) {
      throw internal::Failure(ErrorCode::kUnimplemented, "a value cannot be ", type.dtype,
                              " of rank ", type.shape.size(), " at one time and ", value.dtype(),
                              " of rank ", value.rank(), " at another");
    }
    if (type.list) {
      const auto before = type.list;
      type.list = std::make_shared<const ir::ListType>(
          Covering(*before, *value.list, *table_, first_symbol_));
      return !SameKnowledge(*before, *type.list);
    }
    bool changed = false;
    for (int axis = 0; axis < value.rank(); ++axis) {
      ir::Size& size = type.shape[axis];
      if (size == value.size(axis) || std::ranges::count(symbols_, size) > 0) continue;
      size = symbols_.emplace_back(table_->NewSymbol());
      changed = true;
    }
    return changed;
  }

  // Gives `instruction` an output of each type.
  Values AddOutputs(ir::Builder& builder, ir::Instruction& instruction) const {
    instruction.defines = symbols_;
    Values outputs;
    for (const ir::Type& type : types_) {
      instruction.outputs.push_back(builder.program().AddBuffer(type.dtype, type.shape));
      outputs.push_back({&builder, instruction.outputs.back(), type.list});
    }
    return outputs;
  }

 private:
  ir::SizeTable* table_;
  int first_symbol_;
  std::vector<ir::Type> types_;
  ir::Sizes symbols_;
};

}  // namespace

// What is known so far of how a loop's values change.
struct Region::Loop {
  const Step& condition;
  const Step& body;
  Value start;
  // The initial values, and then the final ones.
  Values values;
  // The types of those of `values` that the body changes, and then of the variables that it writes.
  Covers covers;
  std::vector<std::size_t> changing;
  std::vector<int> variables;
};

Value Region::Import(const Value& outer) {
  if (outer.builder == &builder_) return outer;
  if (outer.builder != &parent_->builder_) return Import(parent_->Import(outer));
  Value inner{&builder_, outer.view, outer.list};
  if (IsHandle(outer)) return inner;
  if (const auto elements = outer.builder->StaticElements(outer.view)) {
    return builder_.FromSizes(outer.dtype(), outer.shape(), *elements);
  }
  if (outer.list && outer.list->stacked) {
    ir::ListType type = *outer.list;
    type.stacked = Import(*outer.list->stacked);
    inner = Retyped(inner, std::move(type));
  }
  const auto [entry, is_new] = imported_.try_emplace(outer.view.buffer);
  if (is_new) {
    const ir::Buffer& buffer = outer.builder->program().buffers[outer.view.buffer];
    if (buffer.constant) {
      entry->second = builder_.Constant(*buffer.constant).view.buffer;
    } else {
      entry->second = builder_.Parameter({buffer.dtype, {buffer.count}}).view.buffer;
      captures_.push_back(ir::DenseView(outer.view.buffer, buffer.dtype, {buffer.count}));
    }
  }
  inner.view.buffer = entry->second;
  return inner;
}

Values Region::Import(const Values& outer) {
  Values inner;
  inner.reserve(outer.size());
  for (const Value& value : outer) inner.push_back(Import(value));
  return inner;
}

std::shared_ptr<ir::Program> Region::Finish(const Values& results, std::vector<ir::View>& inputs) {
  for (const Value& result : results) builder_.program().results.push_back(result.view);
  inputs.insert(inputs.end(), captures_.begin(), captures_.end());
  return std::make_shared<ir::Program>(std::move(builder_.program()));
}

bool Region::AreOuter(const ir::Sizes& sizes, int first_symbol) const {
  if (std::ranges::all_of(sizes, &ir::Size::is_constant)) return true;
  const std::vector<int> symbols = shared_->sizes.SymbolsIn(sizes);
  return symbols.empty() || symbols.back() < first_symbol;
}

Value Region::StandIn(const Value& like, int first_symbol) {
  if (like.dtype() == DType::kVariant) return EmptyList(builder_, TypeOf(like).dtype);
  ir::Sizes shape = like.shape();
  std::ranges::replace_if(
      shape, [&](ir::Size size) { return !AreOuter({size}, first_symbol); }, ir::Size(0));
  return BroadcastTo(builder_.Constant(Tensor::Zeros(like.dtype(), {})), shape);
}

std::optional<bool> Region::ConstantTruth(const Value& truth) {
  const auto elements = truth.builder->StaticElements(truth.view);
  if (!elements || !elements->front().is_constant()) return std::nullopt;
  return elements->front() != 0;
}

std::optional<bool> Region::Decide(const Value& truth) {
  if (parent_ != nullptr) return std::nullopt;
  return builder_.KnownElements(truth)[0] != 0;
}

Values Region::If(const Value& condition, std::string_view if_true, std::string_view if_false,
                  const Values& arguments) {
  const auto call = [&](std::string_view function) {
    return [&arguments, function](Region& region) {
      return region.Call(function, region.Import(arguments));
    };
  };
  return Choose(Truth(condition), call(if_true), call(if_false));
}

Values Region::Case(const Value& index, std::span<const FunctionName> branches,
                    const Values& arguments) {
  if (branches.empty()) throw InvalidArgument("it has no branches");
  if (branches.size() == 1) return Call(branches[0].name, Import(arguments));
  // Halving keeps the nesting shallow. A negative index goes on to the last branch.
  const std::size_t half = branches.size() / 2;
  const Value own = Import(index);
  return Choose((own >= 0) & (own < half),
                [&](Region& region) { return region.Case(own, branches.first(half), arguments); },
                [&](Region& region) {
                  return region.Case(region.Import(own) - half, branches.subspan(half), arguments);
                });
}

Values Region::Choose(const Value& truth, const Branch& if_true, const Branch& if_false) {
  std::optional<bool> taken = ConstantTruth(truth);
  if (!taken) {
    try {
      return EmitIf(truth, if_true, if_false);
    } catch (const Error&) {
      // The branches differ in rank, or one cannot run at these sizes, and may not have to.
      taken = Decide(truth);
      if (!taken) throw;
    }
  }
  return (*taken ? if_true : if_false)(*this);
}

Values Region::EmitIf(const Value& truth, const Branch& if_true, const Branch& if_false) {
  Covers covers(shared_->sizes);
  Region yes(*shared_, this);
  Region no(*shared_, this);
  Values first = if_true(yes);
  Values second = if_false(no);
  const std::size_t count = first.size();
  if (second.size() != count) {
    throw InvalidArgument("one branch gives ", count, " results and the other ", second.size());
  }

  std::vector<int> written;
  std::ranges::set_union(yes.WrittenVariables(), no.WrittenVariables(),
                         std::back_inserter(written));
  for (const int variable : written) {
    first.push_back(yes.Latest(variable));
    second.push_back(no.Latest(variable));
  }
  // One of TensorFlow 1's branches may come in several parts, and a later one use these.
  for (const int variable : yes.locals_) {
    written.push_back(variable);
    second.push_back(no.StandIn(first.emplace_back(yes.Latest(variable)), covers.first_symbol()));
  }

  for (std::size_t i = 0; i < first.size(); ++i) {
    covers.Add(first[i]);
    covers.Widen(i, second[i]);
  }
  ir::Instruction instruction{.inputs = {truth.view}};
  Values outputs = covers.AddOutputs(builder_, instruction);
  instruction.primitive =
      ir::prim::If{{yes.Finish(first, instruction.inputs), no.Finish(second, instruction.inputs)}};
  builder_.Append(std::move(instruction));
  locals_.merge(yes.locals_);
  for (std::size_t i = 0; i < written.size(); ++i) Append(written[i], outputs[count + i]);
  outputs.resize(count);
  return outputs;
}

Values Region::While(std::string_view condition, std::string_view body, const Values& initial) {
  const auto call = [](std::string_view function) {
    return
        [function](Region& region, const Values& values) { return region.Call(function, values); };
  };
  const Function& function = *shared_->subgraph.bodies.find(body)->second.function;
  return Repeat(call(condition), call(body), initial,
                [&](std::size_t i) { return internal::PassesThrough(function, i); });
}

Values Region::Repeat(const Step& condition, const Step& body, const Values& initial,
                      const std::function<bool(std::size_t)>& is_kept) {
  // The condition is tested here and at the end of the body, so that one program is all that an
  // iteration runs.
  Loop loop{condition, body, Truth(Only(condition(*this, initial))), initial,
            Covers(shared_->sizes)};
  if (ConstantTruth(loop.start) == false) return initial;
  for (std::size_t i = 0; i < initial.size(); ++i) {
    if (IsHandle(initial[i]) || is_kept(i)) continue;
    loop.changing.push_back(i);
    loop.covers.Add(initial[i]);
  }
  try {
    while (!EmitWhile(loop)) {
    }
  } catch (const Error&) {
    if (Decide(loop.start) != false) throw;
  }
  return loop.values;
}

bool Region::EmitWhile(Loop& loop) {
  Region inner(*shared_, this);
  Values parameters;
  for (const ir::Type& type : loop.covers.types())
    parameters.push_back(inner.builder_.Parameter(type));
  Values arguments;
  auto parameter = parameters.begin();
  for (std::size_t i = 0; i < loop.values.size(); ++i) {
    const bool changes = std::ranges::binary_search(loop.changing, i);
    arguments.push_back(changes ? *parameter++ : inner.Import(loop.values[i]));
  }
  for (const int variable : loop.variables) inner.SetStart(variable, *parameter++);

  const Values next = loop.body(inner, arguments);
  if (next.size() != arguments.size()) {
    throw InvalidArgument("the loop has ", arguments.size(), " values, but its body gives ",
                          next.size());
  }
  Values results = {Truth(Only(loop.condition(inner, next)))};
  for (const std::size_t i : loop.changing) results.push_back(next[i]);
  for (const int variable : loop.variables) results.push_back(inner.Latest(variable));

  bool widened = false;
  for (std::size_t i = 1; i < results.size(); ++i) widened |= loop.covers.Widen(i - 1, results[i]);
  for (const int variable : inner.WrittenVariables()) {
    if (std::ranges::count(loop.variables, variable) > 0) continue;
    loop.variables.push_back(variable);
    loop.covers.Add(Latest(variable));
    loop.covers.Widen(loop.covers.types().size() - 1, inner.Latest(variable));
    widened = true;
  }
  if (widened) return false;

  ir::Instruction instruction{.inputs = {loop.start.view}};
  for (const std::size_t i : loop.changing)
    instruction.inputs.push_back(Dense(loop.values[i]).view);
  for (const int variable : loop.variables)
    instruction.inputs.push_back(Dense(Latest(variable)).view);
  const Values outputs = loop.covers.AddOutputs(builder_, instruction);
  auto output = outputs.begin();
  for (const std::size_t i : loop.changing) loop.values[i] = *output++;
  for (const int variable : loop.variables) Append(variable, *output++);
  instruction.primitive = ir::prim::While{inner.Finish(results, instruction.inputs)};
  builder_.Append(std::move(instruction));
  return true;
}

}  // namespace sluice::compiler

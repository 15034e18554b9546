// Expands If and While into instructions that hold programs of their own.
#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/arithmetic.h"
#include "sluice/ops/primitives/layout.h"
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

std::optional<bool> ConstantTruth(const Value& truth) {
  const auto elements = truth.builder->StaticElements(truth.view);
  if (!elements || !elements->front().is_constant()) return std::nullopt;
  return elements->front() != 0;
}

// Whether result `index` of `function` is its parameter `index`.
bool PassesThrough(const Function& function, std::size_t index) {
  if (index >= function.results.size() || index >= function.parameters.size()) return false;
  const Node* node = function.results[index].node;
  while (node->op == "Identity" && !node->inputs.empty()) node = node->inputs[0].node;
  return node == function.parameters[index];
}

// Makes `type` cover `value` too, by giving it a new symbol for each size that differs, and adding
// that to `symbols`. Returns whether it changed.
bool Cover(ir::Type& type, const Value& value, ir::Sizes& symbols) {
  if (type.dtype == DType::kResource || value.dtype() != type.dtype ||
      value.rank() != std::ssize(type.shape)) {
    throw internal::Failure(ErrorCode::kUnimplemented, "a value cannot be ", type.dtype,
                            " of rank ", type.shape.size(), " at one time and ", value.dtype(),
                            " of rank ", value.rank(), " at another");
  }
  bool changed = false;
  for (int axis = 0; axis < value.rank(); ++axis) {
    ir::Size& size = type.shape[axis];
    if (size == value.size(axis) || std::ranges::count(symbols, size) > 0) continue;
    size = symbols.emplace_back(value.builder->sizes().NewSymbol());
    changed = true;
  }
  return changed;
}

}  // namespace

// What is known so far of how a loop's values change.
struct Region::Loop {
  std::string_view condition;
  std::string_view body;
  Value start;
  // The initial values, and then the final ones.
  Values values;
  // Those of `values` that the body changes, and the variables that it writes.
  std::vector<std::size_t> changing;
  std::vector<int> variables;
  // The types of both, in that order, and the sizes among them that change.
  std::vector<ir::Type> types;
  ir::Sizes symbols;
};

Value Region::Import(const Value& outer) {
  Value inner{&builder_, outer.view};
  if (outer.dtype() == DType::kResource) return inner;
  if (const auto elements = outer.builder->StaticElements(outer.view)) {
    return builder_.FromSizes(outer.dtype(), outer.shape(), *elements);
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

std::optional<bool> Region::Decide(const Value& truth) {
  if (parent_ != nullptr) return std::nullopt;
  return builder_.KnownElements(truth)[0] != 0;
}

Values Region::If(const Value& condition, std::string_view if_true, std::string_view if_false,
                  const Values& arguments) {
  const Value truth = Truth(condition);
  std::optional<bool> taken = ConstantTruth(truth);
  if (!taken) {
    try {
      return EmitIf(truth, if_true, if_false, arguments);
    } catch (const Error&) {
      // The branches differ in rank, or one cannot run at these sizes, and may not have to.
      taken = Decide(truth);
      if (!taken) throw;
    }
  }
  return Call(*taken ? if_true : if_false, arguments);
}

Values Region::EmitIf(const Value& truth, std::string_view if_true, std::string_view if_false,
                      const Values& arguments) {
  Region yes(*shared_, this);
  Region no(*shared_, this);
  Values first = yes.Call(if_true, yes.Import(arguments));
  Values second = no.Call(if_false, no.Import(arguments));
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

  ir::Instruction instruction{.inputs = {truth.view}};
  Values outputs;
  for (std::size_t i = 0; i < first.size(); ++i) {
    ir::Type type{first[i].dtype(), first[i].shape()};
    Cover(type, second[i], instruction.defines);
    instruction.outputs.push_back(builder_.program().AddBuffer(type.dtype, type.shape));
    outputs.push_back({&builder_, instruction.outputs.back()});
  }
  instruction.primitive =
      ir::prim::If{{yes.Finish(first, instruction.inputs), no.Finish(second, instruction.inputs)}};
  builder_.Append(std::move(instruction));
  for (std::size_t i = 0; i < written.size(); ++i) Append(written[i], outputs[count + i]);
  outputs.resize(count);
  return outputs;
}

Values Region::While(std::string_view condition, std::string_view body, const Values& initial) {
  // The condition is tested here and at the end of the body, so that one program is all that an
  // iteration runs.
  Loop loop{.condition = condition,
            .body = body,
            .start = Truth(Only(Call(condition, initial))),
            .values = initial};
  if (ConstantTruth(loop.start) == false) return initial;
  const Function& function = *shared_->subgraph.bodies.find(body)->second.function;
  for (std::size_t i = 0; i < initial.size(); ++i) {
    if (initial[i].dtype() == DType::kResource || PassesThrough(function, i)) continue;
    loop.changing.push_back(i);
    loop.types.push_back({initial[i].dtype(), initial[i].shape()});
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
  for (const ir::Type& type : loop.types) parameters.push_back(inner.builder_.Parameter(type));
  Values arguments;
  auto parameter = parameters.begin();
  for (std::size_t i = 0; i < loop.values.size(); ++i) {
    const bool changes = std::ranges::binary_search(loop.changing, i);
    arguments.push_back(changes ? *parameter++ : inner.Import(loop.values[i]));
  }
  for (const int variable : loop.variables) inner.SetStart(variable, *parameter++);

  const Values next = inner.Call(loop.body, arguments);
  if (next.size() != arguments.size()) {
    throw InvalidArgument("the loop has ", arguments.size(), " values, but its body gives ",
                          next.size());
  }
  Values results = {Truth(Only(inner.Call(loop.condition, next)))};
  for (const std::size_t i : loop.changing) results.push_back(next[i]);
  for (const int variable : loop.variables) results.push_back(inner.Latest(variable));

  bool widened = false;
  for (std::size_t i = 0; i < loop.types.size(); ++i) {
    widened |= Cover(loop.types[i], results[i + 1], loop.symbols);
  }
  for (const int variable : inner.WrittenVariables()) {
    if (std::ranges::count(loop.variables, variable) > 0) continue;
    const Value value = Latest(variable);
    loop.variables.push_back(variable);
    loop.types.push_back({value.dtype(), value.shape()});
    widened = true;
  }
  if (widened) return false;

  ir::Instruction instruction{.inputs = {loop.start.view}, .defines = loop.symbols};
  for (const std::size_t i : loop.changing)
    instruction.inputs.push_back(Dense(loop.values[i]).view);
  for (const int variable : loop.variables)
    instruction.inputs.push_back(Dense(Latest(variable)).view);
  for (const ir::Type& type : loop.types) {
    instruction.outputs.push_back(builder_.program().AddBuffer(type.dtype, type.shape));
  }
  auto output = instruction.outputs.begin();
  for (const std::size_t i : loop.changing) loop.values[i] = {&builder_, *output++};
  for (const int variable : loop.variables) Append(variable, {&builder_, *output++});
  instruction.primitive = ir::prim::While{inner.Finish(results, instruction.inputs)};
  builder_.Append(std::move(instruction));
  return true;
}

}  // namespace sluice::compiler

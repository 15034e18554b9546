#include "sluice/ops/primitives/program.h"

#include <array>
#include <concepts>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/ops/primitives/primitive_name.h"

namespace sluice::ir {
namespace {

using internal::Join;
using internal::Message;

// In the order of Primitive's alternatives.
// clang-format off
constexpr auto kPrimitiveNames = std::to_array<std::string_view>({
    "", "reduce_", "loop", "assemble", "iota", "gather", "scatter_", "scan_", "sort", "random",
    "fourier", "matmul", "convolution", "pooling", "filter_gradient", "pooling_gradient",
    "pipeline", "row_update", "transfer", "write_sizes", "read_sizes", "require", "check",
    "host_call", "if", "while"});
// clang-format on
static_assert(kPrimitiveNames.size() == std::variant_size_v<Primitive>);

std::string Details(const auto& /*primitive*/) { return ""; }
template <typename P>
  requires requires(P p) { p.op; }
std::string Details(const P& primitive) {
  return Message(Info(primitive.op).name);
}

std::string Details(const prim::WriteSizes& write) { return Message(write.sizes); }
std::string Details(const prim::Require& require) { return Message(' ', require.condition); }

template <std::derived_from<prim::Loop> L>
std::string Details(const L& loop) {
  std::vector<std::string> steps;
  for (const prim::Term& term : loop.terms) {
    if (term.kind == prim::Term::kLoad) continue;
    steps.push_back(Message(term.kind == prim::Term::kReduce ? "reduce_" : "", Info(term.op).name));
  }
  return Message('{', Join(steps, " "), '}');
}

template <typename P>
  requires requires(P p) { p.epilogue; }
std::string Details(const P& contraction) {
  const prim::Epilogue& epilogue = contraction.epilogue;
  const prim::Epilogue none;
  return Message(epilogue.bias ? "+bias" : "", epilogue.residual ? "+residual" : "",
                 epilogue.lower != none.lower ? Message("+max(", epilogue.lower, ")") : "",
                 epilogue.upper != none.upper ? Message("+min(", epilogue.upper, ")") : "");
}

std::string Uses(const Program& program, const std::vector<View>& views) {
  std::vector<std::string> uses;
  uses.reserve(views.size());
  for (const View& view : views) {
    uses.push_back(Message(program.buffers[view.buffer].constant ? '$' : '%', view.buffer,
                           IsDense(view) ? "" : Message('[', Join(view.strides), ']'),
                           view.offset == 0 ? "" : Message('+', view.offset)));
  }
  return Join(uses);
}

std::string Definitions(const std::vector<View>& views) {
  std::vector<std::string> definitions;
  definitions.reserve(views.size());
  for (const View& view : views) {
    definitions.push_back(Message('%', view.buffer, ' ', view.dtype, view.shape));
  }
  return Join(definitions);
}

void Print(std::ostream& out, const Program& program, const std::string& indent) {
  if (!program.parameters.empty())
    out << indent << "take " << Definitions(program.parameters) << '\n';
  for (const Instruction& instruction : program.instructions) {
    out << indent << Definitions(instruction.outputs) << (instruction.outputs.empty() ? "" : " = ")
        << NameOf(instruction.primitive) << (instruction.inputs.empty() ? "" : " ")
        << Uses(program, instruction.inputs)
        << (instruction.device == kHost ? "" : Message(" on ", instruction.device)) << '\n';
    for (const Program* body : instruction.bodies()) Print(out, *body, indent + "  ");
  }
  out << indent << "give " << Uses(program, program.results) << '\n';
}

}  // namespace

std::string NameOf(const Primitive& primitive) {
  return Message(kPrimitiveNames[primitive.index()],
                 std::visit([](const auto& p) { return Details(p); }, primitive));
}

std::vector<Program*> Instruction::bodies() const {
  if (const auto* loop = as<prim::While>()) return {loop->body.get()};
  if (const auto* choice = as<prim::If>()) {
    return {choice->branches[0].get(), choice->branches[1].get()};
  }
  return {};
}

View Program::AddBuffer(DType dtype, const Sizes& shape) {
  buffers.push_back({.dtype = dtype, .count = Product(shape)});
  return DenseView(static_cast<int>(buffers.size()) - 1, dtype, shape);
}

View Program::AddConstant(const Tensor& value) {
  View view = AddBuffer(value.dtype(), SizesOf(value.shape()));
  buffers.back().constant = std::make_shared<const Tensor>(value);
  return view;
}

bool Program::IsWhole(const View& view) const {
  return view.offset == 0 && IsDense(view) && Product(view.shape) == buffers[view.buffer].count;
}

Sizes SizesOf(const Shape& shape) { return {shape.dims().begin(), shape.dims().end()}; }

std::string Explain(const prim::Require& require, const SizeValues* values) {
  const auto number = [&](Size size) {
    if (values != nullptr) return std::to_string((*values)(size));
    return size.is_constant() ? Message(size) : "?";
  };
  std::string text = require.message;
  std::size_t hole = 0;
  for (const auto& argument : require.arguments) {
    hole = text.find("{}", hole);
    if (hole == std::string::npos) break;
    if (const auto* shape = std::get_if<Sizes>(&argument)) {
      std::vector<std::string> sizes;
      for (const Size size : *shape) sizes.push_back(number(size));
      text.replace(hole, 2, Message('(', Join(sizes), ')'));
    } else {
      text.replace(hole, 2, number(std::get<Size>(argument)));
    }
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
  Print(out, program, "");
  return out;
}

}  // namespace sluice::ir

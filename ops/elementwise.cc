#include "sluice/ops/elementwise.h"

#include <string>
#include <utility>

#include "sluice/ops/primitives/expansion.h"

namespace sluice::ir {

OpDef UnaryOp(std::string name, DTypeSet dtypes, UnaryFormula formula, internal::Rule gradient,
              const char* input, const char* output) {
  return {.name = std::move(name),
          .inputs = {input},
          .outputs = {output},
          .attrs = {{"T", dtypes}},
          .expand = [formula = std::move(formula)](Expansion& op) -> Values {
            return {Cast(formula(Widen(op.input(0))), op.node().outputs[0].dtype)};
          },
          .gradient = std::move(gradient),
          .is_elementwise = true};
}

OpDef BinaryOp(std::string name, DTypeSet dtypes, BinaryFormula formula, internal::Rule gradient,
               const char* output) {
  return {.name = std::move(name),
          .inputs = {"x: T", "y: T"},
          .outputs = {output},
          .attrs = {{"T", dtypes}},
          .expand = [formula = std::move(formula)](Expansion& op) -> Values {
            const Value x = Widen(op.input(0));
            return {Cast(formula(x, Widen(op.input(1))), op.node().outputs[0].dtype)};
          },
          .gradient = std::move(gradient),
          .is_elementwise = true};
}

UnaryFormula Unary(ScalarOp op) {
  return [op](const Value& x) { return Apply(op, {x}); };
}

BinaryFormula Binary(ScalarOp op) {
  return [op](const Value& x, const Value& y) { return Apply(op, {x, y}); };
}

void CheckWhereUsed(const Value& x, const Value& condition, const char* message) {
  Builder& builder = *x.builder;
  const Size unused = Equal(x.count(), 0);
  builder.Check(unused == 0 ? condition : condition | builder.FromSizes(DType::kBool, {}, {unused}),
                message);
}

Value Conjugate(const Value& x) {
  if (!kComplexes.contains(x.dtype())) return x;
  return Apply(ScalarOp::kComplex, {Apply(ScalarOp::kReal, {x}), -Apply(ScalarOp::kImag, {x})});
}

}  // namespace sluice::ir

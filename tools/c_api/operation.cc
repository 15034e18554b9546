// A node's name and edges.
#include <algorithm>
#include <mutex>
#include <vector>

#include "sluice/graph/op_def.h"
#include "sluice/tools/c_api/graph.h"
#include "sluice/tools/c_api/status.h"
#include "tensorflow/c/tf_operation.h"

namespace sl = sluice;
using sl::c_api::Guarded;

namespace {

int ListLength(const TF_Operation* operation, std::vector<sl::ArgDef> sl::OpDef::* side,
               const char* name) {
  const sl::Node& node = *sl::c_api::Required(operation, "the operation").node;
  if (node.def == nullptr)
    throw sl::c_api::Failure(sl::ErrorCode::kUnimplemented, "Sluice lacks the op of ", node);
  for (const sl::ArgDef& arg : node.def->*side) {
    if (arg.name == name) return arg.Count(node);
  }
  throw sl::c_api::InvalidArgument(node, " has no argument called '", name, "'");
}

}  // namespace

const char* TF_OperationName(TF_Operation* operation) { return operation->node->name.c_str(); }
const char* TF_OperationOpType(TF_Operation* operation) { return operation->node->op.c_str(); }
const char* TF_OperationDevice(TF_Operation* operation) { return operation->node->device.c_str(); }
int TF_OperationNumOutputs(TF_Operation* operation) { return operation->node->outputs.size(); }
int TF_OperationNumInputs(TF_Operation* operation) { return operation->node->inputs.size(); }

TF_DataType TF_OperationOutputType(TF_Output output) {
  if (output.oper == nullptr || output.index < 0) return static_cast<TF_DataType>(0);
  return static_cast<TF_DataType>(sl::Edge{output.oper->node, output.index}.type().dtype);
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return TF_OperationOutputType(TF_OperationInput(input));
}

int TF_OperationOutputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  return Guarded(status, [&] { return ListLength(operation, &sl::OpDef::outputs, name); });
}

int TF_OperationInputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  return Guarded(status, [&] { return ListLength(operation, &sl::OpDef::inputs, name); });
}

TF_Output TF_OperationInput(TF_Input input) {
  if (input.index < 0 || input.index >= TF_OperationNumInputs(input.oper)) return {nullptr, -1};
  const std::scoped_lock lock(input.oper->owner->mutex);
  return input.oper->owner->OutputAt(input.oper->node->inputs[input.index]);
}

void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int room) {
  for (int i = 0; i < std::min(room, TF_OperationNumInputs(operation)); ++i)
    inputs[i] = TF_OperationInput({operation, i});
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int room) {
  const std::scoped_lock lock(output.oper->owner->mutex);
  int count = 0;
  for (const TF_Input& consumer : output.oper->consumers) {
    if (consumer.oper->node->inputs[consumer.index].index != output.index) continue;
    if (count < room) consumers[count] = consumer;
    ++count;
  }
  return count;
}

int TF_OperationNumControlInputs(TF_Operation* operation) {
  return operation->node->control_inputs.size();
}

int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** inputs, int room) {
  const std::scoped_lock lock(operation->owner->mutex);
  const int count = TF_OperationNumControlInputs(operation);
  for (int i = 0; i < std::min(room, count); ++i)
    inputs[i] = operation->owner->by_node.at(operation->node->control_inputs[i]);
  return count;
}

int TF_OperationNumControlOutputs(TF_Operation* operation) {
  return TF_OperationGetControlOutputs(operation, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** outputs, int room) {
  const std::scoped_lock lock(operation->owner->mutex);
  const int count = operation->control_outputs.size();
  std::copy_n(operation->control_outputs.begin(), std::min(room, count), outputs);
  return count;
}

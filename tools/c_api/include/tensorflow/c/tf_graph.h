// Graphs: building, importing and exporting them. All functions on a graph and its operations are
// safe to call from several threads, also while Sessions run it.
#ifndef TENSORFLOW_C_TF_GRAPH_H_
#define TENSORFLOW_C_TF_GRAPH_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Graph TF_Graph;
// A node. It belongs to its graph, and never changes.
typedef struct TF_Operation TF_Operation;

// One of a node's inputs, and one of its outputs.
typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;
typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

TF_Graph* TF_NewGraph(void);
// The graph lasts until its Sessions have been deleted too.
void TF_DeleteGraph(TF_Graph* graph);

// Null if there is no such node.
TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name);
// Gives each node in turn, and then null. `*position` starts at 0.
TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position);

// What is known of a shape before a run: -1 stands for an unknown rank or size. `num_dims` must be
// the rank.
int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status);
void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status);
// Checks a shape against the known one. To make that more exact is TF_UNIMPLEMENTED.
void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status);

// A node that is being described. The functions below copy what they are given.
typedef struct TF_OperationDescription TF_OperationDescription;
TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name);

// Frees `description`, and adds its node. Fails, with a null result, if the name is taken, the
// inputs or attributes do not suit the op, or one of the calls that described it was wrong.
TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status);

// Inputs are added in the op's order.
void TF_AddInput(TF_OperationDescription* description, TF_Output input);
void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count);
void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input);
void TF_SetDevice(TF_OperationDescription* description, const char* device);
// Asks for the device that `other` asks for.
void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other);

// Attributes that follow from the inputs, or that have their default, can be left out. A shape
// with -1 for `num_dims` has an unknown rank. The ...Proto functions take serialized messages.
void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value,
                      size_t length);
void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                          const void* const* values, const size_t* lengths, int count);
void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value);
void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                       const int64_t* values, int count);
void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value);
void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                         const float* values, int count);
void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value);
void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                        const unsigned char* values, int count);
void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value);
void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                        const TF_DataType* values, int count);
void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name, const char* value,
                        size_t length);
void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                     int num_dims);
void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                         const int64_t* const* dims, const int* num_dims, int count);
void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name,
                                const void* bytes, size_t length, TF_Status* status);
void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name,
                                    const void* const* bytes, const size_t* lengths, int count,
                                    TF_Status* status);
void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status);
void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                          TF_Tensor* const* values, int count, TF_Status* status);
void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* bytes,
                          size_t length, TF_Status* status);

// Adds nodes for the gradient of the sum of the `ys`, weighted by `seeds` unless that is null, and
// stores the one for each of the `xs` in `gradients`. Fails if no y depends on one of the xs. The
// new names start with `prefix`, by default "gradients".
void TF_AddGradients(TF_Graph* graph, TF_Output* ys, int num_ys, TF_Output* xs, int num_xs,
                     TF_Output* seeds, TF_Status* status, TF_Output* gradients);
void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* ys, int num_ys,
                               TF_Output* xs, int num_xs, TF_Output* seeds, TF_Status* status,
                               TF_Output* gradients);

// These fill a buffer with a serialized GraphDef, and with its VersionDef.
void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);
void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status);

// How to import a GraphDef. Names are those in the GraphDef, and are copied.
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options);
// Puts "prefix/" before each name.
void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix);
// For the nodes that ask for no device.
void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device);
// Whether a name, or the prefix, that is taken gets a suffix. Otherwise a name that is taken fails.
void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char uniquify);
void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char uniquify);
// Makes what reads output `index` of `name`, or waits for `name`, use `replacement` instead.
void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement);
void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* name, TF_Operation* replacement);
// Makes the imported nodes run after `operation`.
void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* operation);
// Ask for tensors and nodes among the results.
void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index);
void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name);
int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options);
int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options);

// What an import was asked for, and the input mappings that named nothing. It owns the arrays.
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;
void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results);
void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs);
void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations);
void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* count, const char*** names,
                                                        int** indices);

// These add the nodes of a binary or text GraphDef, or fail and add none. An op that Sluice lacks
// fails only a run that needs it.
void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status);
TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status);
void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int count, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_GRAPH_H_

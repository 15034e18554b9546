// What a node says of itself. Strings in the results last as long as its graph.
#ifndef TENSORFLOW_C_TF_OPERATION_H_
#define TENSORFLOW_C_TF_OPERATION_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_graph.h"

#ifdef __cplusplus
extern "C" {
#endif

const char* TF_OperationName(TF_Operation* operation);
const char* TF_OperationOpType(TF_Operation* operation);
// The device that it asks for, or "".
const char* TF_OperationDevice(TF_Operation* operation);

// A node whose op Sluice lacks has no known outputs, and 0 stands for an unknown type.
int TF_OperationNumOutputs(TF_Operation* operation);
int TF_OperationNumInputs(TF_Operation* operation);
TF_DataType TF_OperationOutputType(TF_Output output);
TF_DataType TF_OperationInputType(TF_Input input);
// How many tensors the op's argument called `name` stands for.
int TF_OperationOutputListLength(TF_Operation* operation, const char* name, TF_Status* status);
int TF_OperationInputListLength(TF_Operation* operation, const char* name, TF_Status* status);

// The tensor that an input reads. Its node is null if there is no such input.
TF_Output TF_OperationInput(TF_Input input);

// The edges of a node. Those that fill an array store at most `room` items, and any result is the
// number that there are.
void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int room);
int TF_OperationOutputNumConsumers(TF_Output output);
int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int room);
int TF_OperationNumControlInputs(TF_Operation* operation);
int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** inputs, int room);
int TF_OperationNumControlOutputs(TF_Operation* operation);
int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** outputs, int room);

// Fills a buffer with the serialized NodeDef.
void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status);

// The attributes, those at their default included. A name is stored with no NUL after it, and its
// length is -1 if there is no such attribute.
int TF_OperationGetNumAttrs(TF_Operation* operation);
int TF_OperationGetAttrNameLength(TF_Operation* operation, int index);
void TF_OperationGetAttrName(TF_Operation* operation, int index, char* name, TF_Status* status);

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  // -1 unless it is a list.
  int64_t list_size;
  TF_AttrType type;
  // The bytes of its strings, or the dimensions of its shapes; -1 for an unknown rank and for
  // other types.
  int64_t total_size;
} TF_AttrMetadata;

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name,
                                            TF_Status* status);

// These fail if the attribute is missing or of another type, and store at most `room` items. The
// strings and shapes of a list point into `storage`, which must be as large as the metadata says.
// The caller deletes the tensors, and the buffers of a list.
void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* value, size_t room,
                               TF_Status* status);
void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** values,
                                   size_t* lengths, int room, void* storage, size_t storage_size,
                                   TF_Status* status);
void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value,
                            TF_Status* status);
void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values,
                                int room, TF_Status* status);
void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value,
                              TF_Status* status);
void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values,
                                  int room, TF_Status* status);
void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                             TF_Status* status);
void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values,
                                 int room, TF_Status* status);
void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                             TF_Status* status);
void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values,
                                 int room, TF_Status* status);
void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims, int room,
                              TF_Status* status);
void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims,
                                  int* num_dims, int room, int64_t* storage, int storage_size,
                                  TF_Status* status);
void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name,
                                         TF_Buffer* value, TF_Status* status);
void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name,
                                             TF_Buffer** values, int room, TF_Status* status);
void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value,
                               TF_Status* status);
void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** values,
                                   int room, TF_Status* status);
void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* value,
                                   TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_OPERATION_H_

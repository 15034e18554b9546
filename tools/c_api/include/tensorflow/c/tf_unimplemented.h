// The parts of the interface that Sluice lacks, so that programs which mention them still link.
// Each sets its status, if it takes one, to TF_UNIMPLEMENTED, and returns null or zero.
#ifndef TENSORFLOW_C_TF_UNIMPLEMENTED_H_
#define TENSORFLOW_C_TF_UNIMPLEMENTED_H_

#include <stddef.h>

#include "tensorflow/c/tf_session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_ApiDefMap TF_ApiDefMap;
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;
typedef struct TF_Library TF_Library;
typedef struct TF_Server TF_Server;

typedef struct TF_WhileParams {
  int ninputs;
  TF_Graph* cond_graph;
  const TF_Output* cond_inputs;
  TF_Output cond_output;
  TF_Graph* body_graph;
  const TF_Output* body_inputs;
  TF_Output* body_outputs;
  const char* name;
} TF_WhileParams;

void TF_TensorFromProto(const TF_Buffer*, TF_Tensor*, TF_Status* status);
void TF_GraphGetOpDef(TF_Graph*, const char*, TF_Buffer*, TF_Status* status);
unsigned char TF_TryEvaluateConstant(TF_Graph*, TF_Output, TF_Tensor**, TF_Status* status);
void TF_UpdateEdge(TF_Graph*, TF_Output, TF_Input, TF_Status* status);
void TF_SetAttr(TF_Graph*, TF_Operation*, const char*, TF_Buffer*, TF_Status* status);
void TF_ClearAttr(TF_Graph*, TF_Operation*, const char*, TF_Status* status);
TF_WhileParams TF_NewWhile(TF_Graph*, TF_Output*, int, TF_Status* status);
void TF_FinishWhile(const TF_WhileParams*, TF_Status* status, TF_Output*);
void TF_AbortWhile(const TF_WhileParams*);
TF_Function* TF_GraphToFunction(const TF_Graph*, const char*, unsigned char, int,
                                const TF_Operation* const*, int, const TF_Output*, int,
                                const TF_Output*, const char* const*, const TF_FunctionOptions*,
                                const char*, TF_Status* status);
TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph*, const char*, unsigned char, int,
                                                  const TF_Operation* const*, int, const TF_Output*,
                                                  int, const TF_Output*, const char* const*, int,
                                                  const TF_Operation* const*, const char* const*,
                                                  const TF_FunctionOptions*, const char*,
                                                  TF_Status* status);
TF_Function* TF_FunctionImportFunctionDef(const void*, size_t, TF_Status* status);
void TF_GraphCopyFunction(TF_Graph*, const TF_Function*, const TF_Function*, TF_Status* status);
int TF_GraphNumFunctions(TF_Graph*);
int TF_GraphGetFunctions(TF_Graph*, TF_Function**, int, TF_Status* status);
const char* TF_FunctionName(TF_Function*);
void TF_FunctionToFunctionDef(TF_Function*, TF_Buffer*, TF_Status* status);
void TF_FunctionSetAttrValueProto(TF_Function*, const char*, const void*, size_t,
                                  TF_Status* status);
void TF_FunctionGetAttrValueProto(TF_Function*, const char*, TF_Buffer*, TF_Status* status);
void TF_DeleteFunction(TF_Function*);
void TF_SessionPRunSetup(TF_Session*, const TF_Output*, int, const TF_Output*, int,
                         const TF_Operation* const*, int, const char**, TF_Status* status);
void TF_SessionPRun(TF_Session*, const char*, const TF_Output*, TF_Tensor* const*, int,
                    const TF_Output*, TF_Tensor**, int, const TF_Operation* const*, int,
                    TF_Status* status);
void TF_DeletePRunHandle(const char*);
void TF_Reset(const TF_SessionOptions*, const char**, int, TF_Status* status);
TF_Library* TF_LoadLibrary(const char*, TF_Status* status);
TF_Buffer TF_GetOpList(TF_Library*);
void TF_DeleteLibraryHandle(TF_Library*);
void TF_RegisterFilesystemPlugin(const char*, TF_Status* status);
TF_Buffer* TF_GetAllOpList(void);
TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_Buffer* TF_GetRegisteredKernelsForOp(const char*, TF_Status* status);
TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer*, TF_Status* status);
void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status* status);
TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status* status);
void TF_DeleteApiDefMap(TF_ApiDefMap*);
TF_Server* TF_NewServer(const void*, size_t, TF_Status* status);
void TF_ServerStart(TF_Server*, TF_Status* status);
void TF_ServerStop(TF_Server*, TF_Status* status);
void TF_ServerJoin(TF_Server*, TF_Status* status);
const char* TF_ServerTarget(TF_Server*);
void TF_DeleteServer(TF_Server*);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_UNIMPLEMENTED_H_

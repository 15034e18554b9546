// The functions of tf_unimplemented.h, and their like in eager/c_api.h.
#include "sluice/tools/c_api/status.h"
#include "tensorflow/c/eager/c_api.h"

using sluice::c_api::Lacks;

void TF_TensorFromProto(const TF_Buffer*, TF_Tensor*, TF_Status* status) {
  Lacks(__func__, status);
}
void TF_GraphGetOpDef(TF_Graph*, const char*, TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
}
unsigned char TF_TryEvaluateConstant(TF_Graph*, TF_Output, TF_Tensor**, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_UpdateEdge(TF_Graph*, TF_Output, TF_Input, TF_Status* status) { Lacks(__func__, status); }
void TF_SetAttr(TF_Graph*, TF_Operation*, const char*, TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
}
void TF_ClearAttr(TF_Graph*, TF_Operation*, const char*, TF_Status* status) {
  Lacks(__func__, status);
}
TF_WhileParams TF_NewWhile(TF_Graph*, TF_Output*, int, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_FinishWhile(const TF_WhileParams*, TF_Status* status, TF_Output*) {
  Lacks(__func__, status);
}
void TF_AbortWhile(const TF_WhileParams*) {}
TF_Function* TF_GraphToFunction(const TF_Graph*, const char*, unsigned char, int,
                                const TF_Operation* const*, int, const TF_Output*, int,
                                const TF_Output*, const char* const*, const TF_FunctionOptions*,
                                const char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph*, const char*, unsigned char, int,
                                                  const TF_Operation* const*, int, const TF_Output*,
                                                  int, const TF_Output*, const char* const*, int,
                                                  const TF_Operation* const*, const char* const*,
                                                  const TF_FunctionOptions*, const char*,
                                                  TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_Function* TF_FunctionImportFunctionDef(const void*, size_t, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_GraphCopyFunction(TF_Graph*, const TF_Function*, const TF_Function*, TF_Status* status) {
  Lacks(__func__, status);
}
int TF_GraphNumFunctions(TF_Graph*) { return {}; }
int TF_GraphGetFunctions(TF_Graph*, TF_Function**, int, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
const char* TF_FunctionName(TF_Function*) { return {}; }
void TF_FunctionToFunctionDef(TF_Function*, TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
}
void TF_FunctionSetAttrValueProto(TF_Function*, const char*, const void*, size_t,
                                  TF_Status* status) {
  Lacks(__func__, status);
}
void TF_FunctionGetAttrValueProto(TF_Function*, const char*, TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
}
void TF_DeleteFunction(TF_Function*) {}
void TF_SessionPRunSetup(TF_Session*, const TF_Output*, int, const TF_Output*, int,
                         const TF_Operation* const*, int, const char**, TF_Status* status) {
  Lacks(__func__, status);
}
void TF_SessionPRun(TF_Session*, const char*, const TF_Output*, TF_Tensor* const*, int,
                    const TF_Output*, TF_Tensor**, int, const TF_Operation* const*, int,
                    TF_Status* status) {
  Lacks(__func__, status);
}
void TF_DeletePRunHandle(const char*) {}
void TF_Reset(const TF_SessionOptions*, const char**, int, TF_Status* status) {
  Lacks(__func__, status);
}
TF_Library* TF_LoadLibrary(const char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_Buffer TF_GetOpList(TF_Library*) { return {}; }
void TF_DeleteLibraryHandle(TF_Library*) {}
void TF_RegisterFilesystemPlugin(const char*, TF_Status* status) { Lacks(__func__, status); }
TF_Buffer* TF_GetAllOpList() { return {}; }
TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_Buffer* TF_GetRegisteredKernelsForOp(const char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  Lacks(__func__, status);
}
TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_DeleteApiDefMap(TF_ApiDefMap*) {}
TF_Server* TF_NewServer(const void*, size_t, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
void TF_ServerStart(TF_Server*, TF_Status* status) { Lacks(__func__, status); }
void TF_ServerStop(TF_Server*, TF_Status* status) { Lacks(__func__, status); }
void TF_ServerJoin(TF_Server*, TF_Status* status) { Lacks(__func__, status); }
const char* TF_ServerTarget(TF_Server*) { return {}; }
void TF_DeleteServer(TF_Server*) {}
void TFE_ContextSetServerDef(TFE_Context*, int, const void*, size_t, TF_Status* status) {
  Lacks(__func__, status);
}
void TFE_ContextAddFunctionDef(TFE_Context*, const char*, size_t, TF_Status* status) {
  Lacks(__func__, status);
}
void TFE_ContextAddFunction(TFE_Context*, TF_Function*, TF_Status* status) {
  Lacks(__func__, status);
}
void TFE_ContextRemoveFunction(TFE_Context*, const char*, TF_Status* status) {
  Lacks(__func__, status);
}
unsigned char TFE_ContextHasFunction(TFE_Context*, const char*) { return {}; }
void TFE_ContextExportRunMetadata(TFE_Context*, TF_Buffer*, TF_Status* status) {
  Lacks(__func__, status);
}
TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle*, TFE_Context*, const char*,
                                               TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_AttrType TFE_OpGetAttrType(TFE_Op*, const char*, unsigned char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char*, const char*, unsigned char*,
                                  TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
int TFE_OpGetInputLength(TFE_Op*, const char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}
int TFE_OpGetOutputLength(TFE_Op*, const char*, TF_Status* status) {
  Lacks(__func__, status);
  return {};
}

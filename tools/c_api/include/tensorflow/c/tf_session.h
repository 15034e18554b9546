// Sessions, which run a graph and hold its variables.
#ifndef TENSORFLOW_C_TF_SESSION_H_
#define TENSORFLOW_C_TF_SESSION_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_graph.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_SessionOptions TF_SessionOptions;
TF_SessionOptions* TF_NewSessionOptions(void);
void TF_DeleteSessionOptions(TF_SessionOptions* options);
// Takes a serialized ConfigProto, of which Sluice follows intra_op_parallelism_threads,
// log_device_placement, and a device_count of 0 for "GPU".
void TF_SetConfig(TF_SessionOptions* options, const void* bytes, size_t length, TF_Status* status);
// With any target but "", making a Session is TF_UNIMPLEMENTED.
void TF_SetTarget(TF_SessionOptions* options, const char* target);

// Several threads may run a Session at once, and its graph may grow meanwhile.
typedef struct TF_Session TF_Session;
TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status);

// Loads the SavedModel's graph with those tags into `graph`, which must be empty, and restores its
// variables. Fills `meta_graph_def` unless it is null. `run_options` are ignored.
TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status);

// Waits for runs in progress, and makes later ones fail. Deleting a Session closes it too.
void TF_CloseSession(TF_Session* session, TF_Status* status);
void TF_DeleteSession(TF_Session* session, TF_Status* status);

// Runs once. `values` are only borrowed. The caller deletes the `results`, which are null after a
// failure. `run_options` are ignored, and `run_metadata` is left empty.
//
// Imported nodes may touch only a SavedModel's own files, a path that this call feeds as a single
// string, and the paths in the environment variables SLUICE_ALLOW_READ and SLUICE_ALLOW_WRITE.
void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* feeds,
                   TF_Tensor* const* values, int num_feeds, const TF_Output* fetches,
                   TF_Tensor** results, int num_fetches, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status);

// Succeeds and does nothing, since a Session always sees all of its graph.
void TF_ExtendSession(TF_Session* session, TF_Status* status);

// The devices that can be used. The list owns the strings, and an index outside it fails.
typedef struct TF_DeviceList TF_DeviceList;
TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status);
void TF_DeleteDeviceList(TF_DeviceList* list);
int TF_DeviceListCount(const TF_DeviceList* list);
// As in "/job:localhost/replica:0/task:0/device:CPU:0", and "CPU".
const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status);
const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status);
// 0, since Sluice takes memory as it needs it and sets no limit.
int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status);
// A number that differs between the devices, and is not 0.
uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_SESSION_H_

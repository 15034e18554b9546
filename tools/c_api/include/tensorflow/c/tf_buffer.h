// Bytes that pass to or from the library, usually a serialized message.
#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// A function that fills a buffer needs an empty one, from TF_NewBuffer().
typedef struct TF_Buffer {
  const void* data;
  size_t length;
  // If set, TF_DeleteBuffer() calls it.
  void (*data_deallocator)(void* data, size_t length);
} TF_Buffer;

TF_Buffer* TF_NewBuffer(void);
// Holds a copy of the bytes.
TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length);
void TF_DeleteBuffer(TF_Buffer* buffer);
// `*buffer`, for languages that cannot follow a pointer.
TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_BUFFER_H_

// The elements of string tensors. Programs compile the inline functions into themselves, so the
// layout is part of the binary interface.
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Where a string's bytes are.
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,   // Inside the TF_TString.
  TF_TSTR_LARGE = 1,   // In memory from malloc, which it owns.
  TF_TSTR_OFFSET = 2,  // At a distance from the TF_TString.
  TF_TSTR_VIEW = 3,    // In someone else's memory.
  TF_TSTR_TYPE_MASK = 3,
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

// Each form starts with its length times four, plus its type. Small and large strings end in a NUL.
typedef struct TF_TString {
  union {
    struct {
      uint8_t size;
      char str[TF_TString_SmallCapacity + 1];
    } smll;
    struct {
      size_t size;
      size_t cap;
      char* ptr;
    } large;
    struct {
      uint32_t size;
      uint32_t offset;
      uint32_t count;
    } offset;
    struct {
      size_t size;
      const char* ptr;
    } view;
  } u;
} TF_TString;

// Makes uninitialized memory an empty string. The other functions need an initialized one.
static inline void TF_TString_Init(TF_TString* text) { memset(text, 0, sizeof *text); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString* text) {
  return (TF_TString_Type)(text->u.smll.size % 4);
}

static inline size_t TF_TString_GetSize(const TF_TString* text) {
  const TF_TString_Type type = TF_TString_GetType(text);
  if (type == TF_TSTR_SMALL) return text->u.smll.size / 4;
  return (type == TF_TSTR_OFFSET ? text->u.offset.size : text->u.view.size) / 4;
}

// How many bytes the string's own memory has room for.
static inline size_t TF_TString_GetCapacity(const TF_TString* text) {
  if (TF_TString_GetType(text) == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return TF_TString_GetType(text) == TF_TSTR_LARGE ? text->u.large.cap : 0;
}

static inline const char* TF_TString_GetDataPointer(const TF_TString* text) {
  const TF_TString_Type type = TF_TString_GetType(text);
  if (type == TF_TSTR_SMALL) return text->u.smll.str;
  if (type == TF_TSTR_OFFSET) return (const char*)text + text->u.offset.offset;
  return type == TF_TSTR_LARGE ? text->u.large.ptr : text->u.view.ptr;
}

// Frees what the string owns, and leaves it empty.
static inline void TF_TString_Dealloc(TF_TString* text) {
  if (TF_TString_GetType(text) == TF_TSTR_LARGE) free(text->u.large.ptr);
  TF_TString_Init(text);
}

// Gives the string `size` bytes of its own, which start with those it had, and returns them. If
// memory runs out, it returns null and changes nothing.
static inline char* TF_TString_ResizeUninitialized(TF_TString* text, size_t size) {
  const size_t kept = size < TF_TString_GetSize(text) ? size : TF_TString_GetSize(text);
  const int is_small = size <= TF_TString_SmallCapacity;
  TF_TString resized;
  char* bytes = is_small ? resized.u.smll.str : (char*)malloc(size + 1);
  if (!bytes) return bytes;
  TF_TString_Init(&resized);
  if (is_small) {
    resized.u.smll.size = (uint8_t)(size * 4 + TF_TSTR_SMALL);
  } else {
    resized.u.large.size = size * 4 + TF_TSTR_LARGE;
    resized.u.large.cap = size;
    resized.u.large.ptr = bytes;
  }
  if (kept > 0) memcpy(bytes, TF_TString_GetDataPointer(text), kept);
  bytes[size] = 0;
  TF_TString_Dealloc(text);
  *text = resized;
  return is_small ? text->u.smll.str : bytes;
}

// Makes the string a copy of `size` bytes from elsewhere, or empty if memory runs out.
static inline void TF_TString_Copy(TF_TString* text, const char* bytes, size_t size) {
  char* own;
  TF_TString_Dealloc(text);
  own = TF_TString_ResizeUninitialized(text, size);
  if (own && size > 0) memcpy(own, bytes, size);
}

// Makes the string refer to `bytes`, which must outlive it.
static inline void TF_TString_AssignView(TF_TString* text, const char* bytes, size_t size) {
  TF_TString_Dealloc(text);
  text->u.view.size = size * 4 + TF_TSTR_VIEW;
  text->u.view.ptr = bytes;
}

// The same as functions of the library, for languages that cannot call inline ones.
void TF_StringInit(TF_TString* text);
void TF_StringCopy(TF_TString* text, const char* bytes, size_t size);
void TF_StringAssignView(TF_TString* text, const char* bytes, size_t size);
const char* TF_StringGetDataPointer(const TF_TString* text);
TF_TString_Type TF_StringGetType(const TF_TString* text);
size_t TF_StringGetSize(const TF_TString* text);
size_t TF_StringGetCapacity(const TF_TString* text);
void TF_StringDealloc(TF_TString* text);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_TSTRING_H_

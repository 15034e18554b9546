// Where exceptions become statuses, and messages become buffers.
#ifndef SLUICE_TOOLS_C_API_STATUS_H_
#define SLUICE_TOOLS_C_API_STATUS_H_

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "sluice/graph/message.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;
  std::map<std::string, std::string> payloads;
};

namespace sluice::c_api {

using internal::Failure;
using internal::InvalidArgument;

// Sets `status`, unless it is null, from the exception that is being handled.
void Report(TF_Status* status) noexcept;

// Sets `status` to say that Sluice lacks `function`.
void Lacks(const char* function, TF_Status* status) noexcept;

// Calls `body`, and sets `status` unless it is null. If `body` throws, the result is -1 for a
// signed number, and otherwise null or zero. Every function that can throw goes through this.
template <typename Body, typename Result = std::invoke_result_t<Body>>
Result Guarded(TF_Status* status, const Body& body) noexcept {
  if (status != nullptr && status->code != TF_OK) *status = {};
  try {
    return body();
  } catch (...) {
    Report(status);
    if constexpr (std::is_signed_v<Result>) return -1;
    return Result();
  }
}

// `*pointer`. Throws if it is null, which is what an earlier call gave if it failed.
template <typename T>
T& Required(T* pointer, const char* what) {
  if (pointer == nullptr) throw InvalidArgument(what, " is null");
  return *pointer;
}

// A caller's array. Throws if `count` is negative, or there is nothing at `items`.
template <typename T>
std::span<T> Array(T* items, int count) {
  if (count < 0) throw InvalidArgument("an array cannot have ", count, " items");
  if (count > 0 && items == nullptr) throw InvalidArgument("an array of ", count, " items is null");
  return {items, static_cast<std::size_t>(count)};
}

inline std::string_view Bytes(const void* data, std::size_t length) {
  return {static_cast<const char*>(data), length};
}

// Gives `buffer` a copy of `bytes`. Throws unless it is empty.
void Fill(TF_Buffer* buffer, std::string_view bytes);

}  // namespace sluice::c_api

#endif  // SLUICE_TOOLS_C_API_STATUS_H_

// Statuses, buffers and the version.
#include "sluice/tools/c_api/status.h"

#include <algorithm>
#include <cerrno>
#include <memory>
#include <new>
#include <system_error>

#include "sluice/graph/error.h"
#include "sluice/tools/version.h"
#include "tensorflow/c/c_api.h"

namespace sluice::c_api {
namespace {

TF_Code CodeOfErrno(int error) {
  switch (error) {
    case 0:
      return TF_OK;
    case EINVAL:
    case ENAMETOOLONG:
      return TF_INVALID_ARGUMENT;
    case ENOENT:
    case ENODEV:
      return TF_NOT_FOUND;
    case EEXIST:
      return TF_ALREADY_EXISTS;
    case EACCES:
    case EPERM:
    case EROFS:
      return TF_PERMISSION_DENIED;
    case ENOSPC:
    case ENOMEM:
    case EMFILE:
    case EDQUOT:
      return TF_RESOURCE_EXHAUSTED;
    case EISDIR:
    case ENOTDIR:
    case ENOTEMPTY:
    case EBADF:
      return TF_FAILED_PRECONDITION;
    default:
      return TF_UNKNOWN;
  }
}

}  // namespace

void Report(TF_Status* status) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    TF_SetStatus(status, static_cast<TF_Code>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception& error) {
    TF_SetStatus(status, TF_INTERNAL, error.what());
  } catch (...) {
    TF_SetStatus(status, TF_UNKNOWN, "an unknown exception");
  }
}

void Lacks(const char* function, TF_Status* status) noexcept {
  Guarded(status, [&] {
    throw Failure(ErrorCode::kUnimplemented, "Sluice does not implement ", function);
  });
}

void Fill(TF_Buffer* buffer, std::string_view bytes) {
  if (Required(buffer, "the buffer").data != nullptr)
    throw InvalidArgument("the buffer to fill must be empty");
  char* copy = new char[bytes.size()];
  std::ranges::copy(bytes, copy);
  *buffer = {copy, bytes.size(),
             [](void* data, size_t /*length*/) { delete[] static_cast<char*>(data); }};
}

}  // namespace sluice::c_api

using sluice::c_api::Guarded;

const char* TF_Version() {
  return Guarded(nullptr, [] {
    static const std::string version = "2.19.0-sluice." + std::string(sluice::kVersion);
    return version.c_str();
  });
}

TF_Status* TF_NewStatus() { return new (std::nothrow) TF_Status; }
void TF_DeleteStatus(TF_Status* status) { delete status; }
TF_Code TF_GetCode(const TF_Status* status) { return status->code; }
const char* TF_Message(const TF_Status* status) { return status->message.c_str(); }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  if (status == nullptr) return;
  status->code = code;
  status->payloads.clear();
  Guarded(nullptr, [&] { status->message = code == TF_OK || message == nullptr ? "" : message; });
}

void TF_SetStatusFromIOError(TF_Status* status, int error, const char* context) {
  Guarded(status, [&] {
    const std::string message = context + ("; " + std::generic_category().message(error));
    TF_SetStatus(status, sluice::c_api::CodeOfErrno(error), message.c_str());
  });
}

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  if (status->code != TF_OK) Guarded(nullptr, [&] { status->payloads[key] = value; });
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture) {
  for (const auto& [key, value] : status->payloads) visitor(key.c_str(), value.c_str(), capture);
}

TF_Buffer* TF_NewBuffer() { return new (std::nothrow) TF_Buffer(); }

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) {
  return Guarded(nullptr, [&] {
    auto buffer = std::make_unique<TF_Buffer>();
    sluice::c_api::Fill(buffer.get(), sluice::c_api::Bytes(bytes, length));
    return buffer.release();
  });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return *buffer; }

// What Sessions and eager contexts share: their options and their devices.
#ifndef SLUICE_TOOLS_C_API_OPTIONS_H_
#define SLUICE_TOOLS_C_API_OPTIONS_H_

#include <string>
#include <string_view>

#include "sluice/runtime/session.h"
#include "tensorflow/c/tf_session.h"

struct TF_SessionOptions {
  sluice::SessionOptions session;
  std::string target;
};

namespace sluice::c_api {

// Sluice's options for `options`, which may be null, with the paths that the environment allows.
// Throws if they name a remote target.
SessionOptions OptionsOf(const TF_SessionOptions* options);

TF_DeviceList* NewDeviceList();

}  // namespace sluice::c_api

#endif  // SLUICE_TOOLS_C_API_OPTIONS_H_

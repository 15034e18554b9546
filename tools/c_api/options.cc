#include "sluice/tools/c_api/options.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>
#include <new>
#include <vector>

#include "absl/strings/str_split.h"
#include "sluice/graph/formats/attr_proto.h"
#include "sluice/proto/config.pb.h"
#include "sluice/runtime/devices.h"
#include "sluice/tools/c_api/status.h"

struct TF_DeviceList {
  struct Device {
    std::string name;
    std::string type;
  };

  const Device& At(int index) const {
    if (index < 0 || index >= std::ssize(devices)) {
      throw sluice::c_api::InvalidArgument("there is no device ", index, " among ", devices.size());
    }
    return devices[index];
  }

  std::vector<Device> devices;
};

namespace sluice::c_api {
namespace {

std::vector<std::filesystem::path> PathsIn(const char* variable) {
  const char* list = std::getenv(variable);
  const std::vector<std::string> paths =
      absl::StrSplit(list == nullptr ? "" : list, ':', absl::SkipEmpty());
  return {paths.begin(), paths.end()};
}

}  // namespace

SessionOptions OptionsOf(const TF_SessionOptions* options) {
  if (options != nullptr && !options->target.empty()) {
    throw Failure(ErrorCode::kUnimplemented,
                  "Sluice runs in this process, so it cannot use the target '", options->target,
                  "'");
  }
  SessionOptions session = options == nullptr ? SessionOptions() : options->session;
  session.readable_paths = PathsIn("SLUICE_ALLOW_READ");
  session.writable_paths = PathsIn("SLUICE_ALLOW_WRITE");
  return session;
}

TF_DeviceList* NewDeviceList() {
  auto list = std::make_unique<TF_DeviceList>();
  for (const DeviceInfo& device : ListDevices()) {
    if (!device.problem.empty()) continue;
    list->devices.push_back({"/job:localhost/replica:0/task:0/device:" + device.name,
                             device.name.substr(0, device.name.find(':'))});
  }
  return list.release();
}

}  // namespace sluice::c_api

using sluice::c_api::Guarded;

TF_SessionOptions* TF_NewSessionOptions() { return new (std::nothrow) TF_SessionOptions; }
void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  Guarded(nullptr, [&] { options->target = target; });
}

void TF_SetConfig(TF_SessionOptions* options, const void* bytes, size_t length, TF_Status* status) {
  Guarded(status, [&] {
    sluice::internal::SizeLimit().Spend(length);
    sluice::proto::ConfigProto config;
    if (!config.ParseFromString(sluice::c_api::Bytes(bytes, length))) {
      throw sluice::c_api::InvalidArgument("the bytes are not a serialized ConfigProto");
    }
    const bool hides_gpus = std::ranges::any_of(config.device_count(), [](const auto& count) {
      return count.key() == "GPU" && count.value() == 0;
    });
    sluice::c_api::Required(options, "the options").session = {
        .threads = std::max(config.intra_op_parallelism_threads(), 0),
        .device = hides_gpus ? "CPU:0" : "",
        .placement_log = config.log_device_placement() ? &std::cerr : nullptr};
  });
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }
int TF_DeviceListCount(const TF_DeviceList* list) { return list->devices.size(); }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guarded(status, [&] { return list->At(index).name.c_str(); });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guarded(status, [&] { return list->At(index).type.c_str(); });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return TF_DeviceListName(list, index, status) == nullptr ? -1 : 0;
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return TF_DeviceListName(list, index, status) == nullptr ? 0 : index + 1;
}

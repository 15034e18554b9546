#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"

namespace sluice::internal {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, OpDef, std::less<>> ops;
};

// Never destroyed, so that graphs in static storage can outlive this file's objects.
Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

}  // namespace

void RegisterOp(OpDef op) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  const std::string name = op.name;
  if (!registry.ops.insert(std::pair(name, std::move(op))).second) {
    throw Failure(ErrorCode::kAlreadyExists, "there is already an op called ", name);
  }
}

const OpDef* FindOp(std::string_view name) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  const auto found = registry.ops.find(name);
  return found == registry.ops.end() ? nullptr : &found->second;
}

std::vector<const OpDef*> AllOps() {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  std::vector<const OpDef*> ops;
  ops.reserve(registry.ops.size());
  for (const auto& [name, op] : registry.ops) ops.push_back(&op);
  return ops;
}

}  // namespace sluice::internal

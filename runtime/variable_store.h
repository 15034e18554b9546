#ifndef SLUICE_RUNTIME_VARIABLE_STORE_H_
#define SLUICE_RUNTIME_VARIABLE_STORE_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "sluice/graph/tensor.h"
#include "sluice/runtime/read_write_lock.h"

namespace sluice::internal {

// The values of variables, by name. Safe to use from several threads.
class VariableStore {
 public:
  // Whoever locks several does so in order of name.
  struct Slot {
    ReadWriteLock lock;
    // Nothing else shares this tensor's memory, so a run can update it in place. It may be on a
    // GPU, and a run moves it to where it needs it.
    std::optional<Tensor> value;
    // Not 0 while the value is as a loaded model's checkpoint had it; it then differs from any
    // number before. Plans may hold such a value as a constant, so whoever writes it first calls
    // Unsettle().
    std::uint64_t edition = 0;

    void Unsettle() {
      if (std::exchange(edition, 0) != 0 && value && value->space() == nullptr)
        value->mutable_data();
    }
  };

  // Adds an empty slot if there is none. It lasts as long as the store.
  Slot& operator[](const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return slots_[name];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_VARIABLE_STORE_H_

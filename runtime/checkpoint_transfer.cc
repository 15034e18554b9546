#include "sluice/runtime/checkpoint_transfer.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sluice/graph/message.h"
#include "sluice/graph/op_def.h"
#include "sluice/ops/tables/table.h"
#include "sluice/ops/variable_ops.h"

namespace sluice::internal {
namespace {

using Slot = VariableStore::Slot;

bool IsHidden(const Node& declaration) { return declaration.def->initial_state != nullptr; }

Slot& SlotOf(VariableStore& store, const Node& declaration) {
  return store[*VariableName(declaration)];
}

// Takes the locks in order of name, as runs do.
template <typename Lock>
std::vector<Lock> LockAll(VariableStore& store, const std::vector<SavedVariable>& variables) {
  std::set<std::string> names;
  for (const SavedVariable& variable : variables)
    names.insert(*VariableName(*variable.declaration));
  std::vector<Lock> locks;
  for (const std::string& name : names) locks.emplace_back(store[name].lock);
  return locks;
}

TensorType Declared(const Node& declaration) {
  if (!IsHidden(declaration))
    return {declaration.attr<DType>("dtype"), declaration.attr<Shape>("shape")};
  const Tensor start = declaration.def->initial_state(declaration);
  return {start.dtype(), start.shape()};
}

void AddTable(const SavedVariable& table, const Tensor& value, const CheckpointWriter::Add& add) {
  const std::vector<Tensor> contents = Table::In(value).Export();
  const bool has_scalars = table.declaration->attr<Shape>("value_shape").rank() == 0;
  add({absl::StrCat(table.key.name, kTableKeys)}, contents[0]);
  add({absl::StrCat(table.key.name, kTableValues)},
      has_scalars ? contents[1].Reshaped(contents[0].shape()) : contents[1]);
}

Tensor ReadValue(const Checkpoint& checkpoint, const SavedVariable& variable) {
  const auto& [declaration, key] = variable;
  if (!IsMutableTable(*declaration)) return checkpoint.Read(key.name, key.slice);
  const Tensor keys = checkpoint.Read(absl::StrCat(key.name, kTableKeys));
  const Tensor values = checkpoint.Read(absl::StrCat(key.name, kTableValues));
  try {
    return Table::In(declaration->def->initial_state(*declaration)).With(keys, &values);
  } catch (const Error& error) {
    throw declaration->Blame(error);
  }
}

// Why `entry` cannot be the value of `variable`, or nothing if it can.
std::string Misfit(const SavedVariable& variable, const std::optional<Checkpoint::Entry>& entry) {
  if (!entry) return "is not in the checkpoint";
  if (IsMutableTable(*variable.declaration)) return {};
  const TensorType declared = Declared(*variable.declaration);
  const Shape shape = variable.key.slice.empty() ? entry->shape : variable.key.SliceShape();
  // The oldest op has the same attribute for a scalar and for any shape.
  const bool is_open = variable.declaration->op == "Variable" && declared.shape.rank() == 0;
  if (entry->dtype == declared.dtype && (is_open || declared.shape.IsCompatibleWith(shape)))
    return {};
  return Message("is ", declared.dtype, " ", declared.shape, " in the graph, but ", entry->dtype,
                 " ", shape, " in the checkpoint");
}

// The variables that will be set. Throws unless the checkpoint suits them all.
std::vector<SavedVariable> Fitting(const Checkpoint& checkpoint,
                                   const std::vector<SavedVariable>& variables) {
  std::vector<SavedVariable> fitting;
  std::string misfits;
  for (const SavedVariable& variable : variables) {
    const bool is_table = IsMutableTable(*variable.declaration);
    const auto entry = checkpoint.Find(absl::StrCat(variable.key.name, is_table ? kTableKeys : ""));
    if (!entry && IsHidden(*variable.declaration) && !is_table) continue;
    const std::string why = Misfit(variable, entry);
    if (!why.empty()) misfits += Message("\n  '", variable.key.name, "' ", why);
    fitting.push_back(variable);
  }
  if (misfits.empty()) return fitting;
  throw InvalidArgument("cannot restore from '", checkpoint.prefix().string(), "':", misfits,
                        "\nSaverOptions can choose other variables or names, and `sluice inspect` "
                        "lists a checkpoint's");
}

// Whether holding the new values beside the old would take much memory.
bool WouldDouble(VariableStore& store, const std::vector<SavedVariable>& variables) {
  constexpr std::size_t kMuch = 32 << 20;
  std::size_t bytes = 0;
  for (const SavedVariable& variable : variables) {
    Slot& slot = SlotOf(store, *variable.declaration);
    const std::shared_lock lock(slot.lock);
    if (slot.value) bytes += slot.value->num_bytes();
  }
  return bytes > kMuch;
}

}  // namespace

void AddVariables(VariableStore& store, const std::vector<SavedVariable>& variables,
                  const CheckpointWriter::Add& add) {
  for (const auto& [declaration, key] : variables) {
    if (!IsHidden(*declaration)) continue;
    Slot& slot = SlotOf(store, *declaration);
    const std::scoped_lock lock(slot.lock);
    if (!slot.value) slot.value = declaration->def->initial_state(*declaration);
  }
  const auto locks = LockAll<std::shared_lock<ReadWriteLock>>(store, variables);
  std::vector<std::string> missing;
  for (const auto& [declaration, key] : variables) {
    if (!SlotOf(store, *declaration).value) missing.push_back("'" + declaration->name + "'");
  }
  if (!missing.empty()) {
    throw Failure(ErrorCode::kFailedPrecondition,
                  "these variables have not been initialized: ", Join(missing),
                  "; first run GlobalVariablesInitializer(graph), or restore them");
  }
  for (const SavedVariable& variable : variables) {
    const Tensor& value = *SlotOf(store, *variable.declaration).value;
    IsMutableTable(*variable.declaration) ? AddTable(variable, value, add)
                                          : add(variable.key, value.ToHost());
  }
}

void RestoreVariables(const Checkpoint& checkpoint, const std::vector<SavedVariable>& variables,
                      VariableStore& store) {
  const std::vector<SavedVariable> fitting = Fitting(checkpoint, variables);
  // Large values are read twice instead: once to verify them all, and once to replace each in turn.
  const bool reads_twice = WouldDouble(store, fitting);
  std::vector<std::optional<Tensor>> staged;
  for (const SavedVariable& variable : fitting) {
    staged.emplace_back();
    if (reads_twice && !IsHidden(*variable.declaration)) {
      checkpoint.Verify(variable.key.name, variable.key.slice);
    } else {
      staged.back() = ReadValue(checkpoint, variable);
    }
  }

  static std::atomic<std::uint64_t> editions;
  const auto locks = LockAll<std::unique_lock<ReadWriteLock>>(store, fitting);
  // Should the disk fail now, a run finds a variable with no value, and never a mix of old and new.
  for (const auto& [declaration, key] : fitting) {
    Slot& slot = SlotOf(store, *declaration);
    if (!IsHidden(*declaration)) slot.value.reset();
    slot.edition = 0;
  }
  for (std::size_t i = 0; i < fitting.size(); ++i) {
    const Node* declaration = fitting[i].declaration;
    Slot& slot = SlotOf(store, *declaration);
    slot.value = staged[i] ? *std::move(staged[i]) : ReadValue(checkpoint, fitting[i]);
    // Folding changes the last bits of results, and a graph that was built here must go on after a
    // restore exactly as it would have without.
    if (declaration->location.line() == 0 && !IsHidden(*declaration)) slot.edition = ++editions;
  }
}

}  // namespace sluice::internal

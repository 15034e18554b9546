// Moves values between a variable store and a checkpoint, with no second copy of them all.
#ifndef SLUICE_RUNTIME_CHECKPOINT_TRANSFER_H_
#define SLUICE_RUNTIME_CHECKPOINT_TRANSFER_H_

#include <vector>

#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/checkpoint_writer.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/runtime/variable_store.h"

namespace sluice::internal {

// Stages the values as they are at one moment. A hidden variable that has not started is started.
// Throws, listing them, if others have no value.
void AddVariables(VariableStore& store, const std::vector<SavedVariable>& variables,
                  const CheckpointWriter::Add& add);

// Sets all the variables at one moment, or none. A random counter that the checkpoint lacks stays
// as it is.
void RestoreVariables(const Checkpoint& checkpoint, const std::vector<SavedVariable>& variables,
                      VariableStore& store);

}  // namespace sluice::internal

#endif  // SLUICE_RUNTIME_CHECKPOINT_TRANSFER_H_

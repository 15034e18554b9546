// What the flags say of a model, for all the commands that run one.
#ifndef SLUICE_TOOLS_CLI_LOADING_H_
#define SLUICE_TOOLS_CLI_LOADING_H_

#include <map>
#include <string>
#include <vector>

#include "sluice/runtime/model.h"
#include "sluice/tools/cli/commands.h"

namespace sluice::cli {

// The model, restored, after its --init nodes have run.
Model LoadModel(const Flags& flags);

// The signature that --signature names; if there is nothing else to run, the model's default one;
// and otherwise one with no inputs or outputs.
SignatureDef ChosenSignature(const Model& model, const Flags& flags);

// What to fetch, as the user calls it: the --fetch names, or else all the signature's outputs.
std::vector<std::string> FetchNames(const SignatureDef& signature, const Flags& flags);

// The tensor that `tensors` lists under `name`, or else `name` itself.
std::string TensorName(const std::map<std::string, TensorInfo>& tensors, const std::string& name);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_LOADING_H_

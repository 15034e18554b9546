// Saves and restores the variables of a Session. See docs/saving.md.
#ifndef SLUICE_RUNTIME_SAVER_H_
#define SLUICE_RUNTIME_SAVER_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sluice/graph/formats/signature.h"
#include "sluice/graph/graph.h"
#include "sluice/runtime/session.h"

namespace sluice {

struct SaverOptions {
  // The variables and mutable tables to save and restore, as handles or names: some under their own
  // names, and some under other ones. If both are empty, it is all that the graph has at the time,
  // and the counters of its random ops.
  std::vector<Endpoint> variables;
  std::map<std::string, Endpoint> renamed;
  // Of the checkpoints that differ only in their step, how many a save keeps. 0 keeps all.
  int keep = 5;
  // Whether a save writes the graph too, as PREFIX.meta.
  bool write_meta = true;
};

struct ExportOptions {
  // Added to those of a loaded graph. TensorFlow's tools look for the one called "serving_default".
  SignatureDefs signatures;
  // If empty, those of a loaded graph, or else "serve".
  std::vector<std::string> tags;
};

// Moves variables between Sessions and TensorFlow's V2 checkpoints. It adds nothing to the graph.
// All methods are safe to call while other threads run the Session: each sees or sets the variables
// between two runs.
class Saver {
 public:
  // Throws if `options` name something that is not a variable of `graph`.
  explicit Saver(Graph graph, const SaverOptions& options = {});

  // Writes the checkpoint PREFIX, or PREFIX-STEP, makes it its folder's latest, and returns that
  // path. Throws if a variable has no value. If it throws, or the process is killed, the folder's
  // latest checkpoint is whole: the one before, or this one.
  std::filesystem::path Save(const Session& session, const std::filesystem::path& prefix,
                             std::optional<std::int64_t> step = std::nullopt) const;

  // Sets the variables, which need not have been initialized. `path` is a prefix, one of its files,
  // or a folder for its latest checkpoint. Throws, and changes nothing, if the checkpoint is
  // damaged, or lacks variables or has other dtypes or shapes for them; it lists all of those.
  void Restore(const Session& session, const std::filesystem::path& path) const;

  // Writes the graph and the variables as a SavedModel, with the assets of a graph that came from
  // one.
  void Export(const Session& session, const std::filesystem::path& folder,
              const ExportOptions& options = {}) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

// A new graph of what `outputs` depend on, under the same names, in which each variable is a
// constant of its value in `session`. Throws if one of those nodes changes a variable.
Graph Freeze(const Session& session, const std::vector<Operation>& outputs);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_SAVER_H_

// A model from a file, ready to run. See docs/models.md.
#ifndef SLUICE_RUNTIME_MODEL_H_
#define SLUICE_RUNTIME_MODEL_H_

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/graph/formats/signature.h"
#include "sluice/graph/graph.h"
#include "sluice/graph/tensor.h"
#include "sluice/runtime/session.h"

namespace sluice {

struct ModelOptions {
  // The checkpoint to restore, in place of the model's own.
  std::filesystem::path checkpoint;
  // As for LoadGraph().
  std::vector<std::string> tags;
  // The model's own files are readable whatever this says.
  SessionOptions session;
};

// A loaded graph, and a Session in which its variables are restored and its tables are filled.
// Const methods are safe to call from several threads.
class Model {
 public:
  // `path` is a SavedModel, a GraphDef, or a checkpoint that has a .meta file: that file, the
  // prefix, or the folder for its latest. A .meta file with no checkpoint beside it restores
  // nothing.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});

  // The file or SavedModel that has the graph of the model at `path`.
  static std::filesystem::path GraphPath(const std::filesystem::path& path);

  const Graph& graph() const { return graph_; }
  const Session& session() const { return session_; }
  const SignatureDefs& signatures() const { return signatures_; }
  // With no name, it is "serving_default" or the only one. Throws, listing them, if there is none
  // such.
  const SignatureDef& signature(std::string_view name = {}) const;

  // Runs a signature, with inputs and outputs under its names for them.
  std::map<std::string, Tensor> Run(const std::map<std::string, Tensor>& inputs,
                                    std::string_view signature_name = {}) const;
  // The fastest way to run one. The call takes all the inputs, and gives the outputs, in order of
  // name.
  PreparedCall Prepare(std::string_view signature_name = {}) const;

 private:
  struct Files;

  Model(const Files& files, SessionOptions options);

  Graph graph_;
  Session session_;
  SignatureDefs signatures_;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_MODEL_H_

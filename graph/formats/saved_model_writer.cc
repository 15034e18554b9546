// Writes a SavedModel's folder.

#include <deque>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "sluice/graph/formats/checkpoint.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/formats/file_access.h"
#include "sluice/graph/formats/file_system.h"
#include "sluice/graph/formats/meta_graph.h"
#include "sluice/graph/formats/model_files.h"
#include "sluice/graph/message.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// The files that go with the graph of the SavedModel in `folder`, relative to it.
std::vector<fs::path> Companions(const fs::path& folder) {
  std::vector<fs::path> files;
  std::deque<fs::path> paths = {"assets", "assets.extra", "keras_metadata.pb"};
  for (; !paths.empty(); paths.pop_front()) {
    const fs::path path = folder / paths.front();
    if (IsFile(path)) files.push_back(paths.front());
    // A link to a folder may lead back up.
    if (std::error_code ignored; fs::is_symlink(path, ignored)) continue;
    for (const std::string& name : ListFolder(path)) paths.push_back(paths.front() / name);
  }
  return files;
}

}  // namespace

void WriteSavedModel(const Graph& graph, const std::vector<SavedVariable>& variables,
                     const std::vector<std::string>& tags, const SignatureDefs& signatures,
                     const fs::path& folder,
                     const std::function<void(const CheckpointWriter::Add&)>& produce) {
  if (folder.empty()) throw InvalidArgument("a SavedModel needs a folder");
  const std::string bytes = SerializeSavedModel(graph, variables, tags, signatures);
  const fs::path source = SetupOf(graph).folder;
  CheckpointWriter writer(folder / "variables" / "variables");
  writer.StageTensors([&](const CheckpointWriter::Add& add) {
    std::set<std::string> added;
    produce([&](const CheckpointKey& key, const Tensor& tensor) {
      added.insert(key.name);
      add(key, tensor);
    });
    if (source.empty() || !FindSaver(graph)) return;
    // TensorFlow 2 cannot load the model without the record of its objects that is there.
    const Checkpoint original(source);
    for (const Checkpoint::Entry& entry : original.entries()) {
      if (!added.contains(entry.name)) add({entry.name}, original.Read(entry.name));
    }
  });

  if (!source.empty()) {
    for (const fs::path& file : Companions(source)) {
      NamingPath("write", folder / file,
                 [&] { fs::create_directories((folder / file).parent_path()); });
      writer.StageFile(folder / file, ReadBytesWithin({&source, 1}, source / file));
    }
  }
  writer.StageFile(folder / "saved_model.pb", bytes);
  writer.Commit();
  // These would describe a model that was here before.
  for (const char* name : {"saved_model.pbtxt", "fingerprint.pb"})
    FileSystem::Current().Unlink(folder / name);
}

}  // namespace sluice::internal

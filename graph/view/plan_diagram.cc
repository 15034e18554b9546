#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sluice/graph/view/diagram.h"
#include "sluice/graph/view/node_summary.h"
#include "sluice/graph/view/outline.h"
#include "sluice/graph/view/text.h"

namespace sluice::view {
namespace {

Vertex StepVertex(const Profile::Step& step, int number, double runs) {
  Vertex vertex{.name = absl::StrCat("#", number),
                .op = step.kernel,
                .kind = KindOf(step.kernel == "if" ? "If" : step.kernel),
                .device = step.device,
                .outputs = {step.writes},
                .seconds = step.seconds / runs};
  for (const int input : step.inputs) vertex.inputs.push_back({input});
  vertex.facts = {{"calls in a run", absl::StrCat(static_cast<double>(step.calls) / runs)},
                  {"read", Bytes(step.bytes_read / runs)},
                  {"written", Bytes(step.bytes_written / runs)}};
  if (step.flops > 0 && step.seconds > 0) {
    vertex.facts.emplace_back("GFLOP/s", absl::StrFormat("%.1f", step.flops / step.seconds / 1e9));
  }
  return vertex;
}

}  // namespace

Diagram PlanDiagram(const Profile& profile, Diagram& graph) {
  absl::flat_hash_map<const Node*, int> numbers;
  for (int i = 0; i < std::ssize(graph.vertices); ++i) {
    Vertex& vertex = graph.vertices[i];
    numbers[vertex.node] = i;
    const auto fate = profile.fates.find(vertex.node);
    vertex.fate = NameOf(fate == profile.fates.end() ? Profile::Fate::kPruned : fate->second);
  }

  const auto runs = static_cast<double>(std::max<std::int64_t>(profile.runs, 1));
  Diagram plan;
  Outline outline;
  std::vector<int> entries;
  for (const Profile::Step& step : profile.steps) {
    const int number = static_cast<int>(entries.size());
    Vertex& vertex = plan.vertices.emplace_back(StepVertex(step, number, runs));
    entries.push_back(outline.Add(step.parent < 0 ? Outline::kRoot : entries.at(step.parent),
                                  absl::StrCat(vertex.name, " ", Title(step)),
                                  step.kernel == "while" ? Box::kLoop : Box::kBranch));
    outline.Put(entries.back(), number);
    for (const auto& [node, fraction] : step.nodes) {
      const auto found = numbers.find(node);
      if (found == numbers.end()) continue;
      Vertex& origin = graph.vertices[found->second];
      origin.seconds += vertex.seconds * fraction;
      origin.device = step.device;
      origin.related.push_back(number);
      vertex.related.push_back(found->second);
    }
  }
  outline.Finish(plan);
  return plan;
}

}  // namespace sluice::view

// What runs did and where their time went. ProfileRuns() in runtime/profiler.h records it.
#ifndef SLUICE_GRAPH_VIEW_PROFILE_H_
#define SLUICE_GRAPH_VIEW_PROFILE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "sluice/graph/graph.h"

namespace sluice {

// Counts and times are totals over all the runs. If those used several plans, the steps of one
// follow the steps of another.
struct Profile {
  // What the compiler made of a node.
  enum class Fate : std::uint8_t {
    kPruned,   // The runs do not need it.
    kFree,     // It takes no step: a feed, a variable, a view, or arithmetic on shapes.
    kDropped,  // It repeats another node, or only its shape is used.
    kFolded,   // It was computed once, from constants.
    kFused,    // It shares a step with other nodes.
    kAlone,    // Its steps do nothing else.
  };

  // A node that a step computes, and the fraction of the step's cost that is put down to it.
  struct Share {
    const Node* node = nullptr;
    double fraction = 0;
  };

  // One kernel, or one piece of work that the plan does itself.
  struct Step {
    // As in "matmul+bias" or "loop{mul add}".
    std::string kernel;
    std::string device;
    // The node that names the step comes first. A copy that the compiler added has none.
    std::vector<Share> nodes;
    // The If or While whose body this is in, or -1. Steps go by their index in `steps`.
    int parent = -1;
    // The steps whose results it reads.
    std::vector<int> inputs;
    // The types of what it wrote when it first ran, as in "float32 (8, 10)".
    std::string writes;
    std::int64_t calls = 0;
    // For an If or a While, this leaves out the steps of its bodies.
    double seconds = 0;
    // A multiply-add counts as two operations, and a function such as exp as one.
    double flops = 0;
    double bytes_read = 0;
    double bytes_written = 0;
  };

  // One call of a step, or one whole run if `step` is -1. Times count from the profile's start.
  struct Span {
    int step = -1;
    double start = 0;
    double seconds = 0;
  };

  // Calls beyond this many add to the totals, but have no span.
  static constexpr std::size_t kMostSpans = 200'000;

  // Keeps the nodes alive.
  Graph graph;
  std::int64_t runs = 0;
  // The plans' memory for intermediate values and scratch, at its largest.
  std::size_t arena_bytes = 0;
  std::vector<Step> steps;
  // A node that is not here was pruned.
  std::map<const Node*, Fate> fates;
  std::vector<Span> spans;
};

// Prints time, GFLOP/s and memory for a run, by kind of kernel, step, node and scope. Each table
// has its `rows` costliest entries.
void PrintProfile(const Profile& profile, std::ostream& out, int rows = 20);

// Prints what was pruned, folded and fused, the arena's size, and every step in order.
void PrintPlan(const Profile& profile, std::ostream& out);

// Writes the spans in Chrome's trace format, which Perfetto opens. Throws if it cannot.
void SaveTrace(const Profile& profile, const std::filesystem::path& path);

}  // namespace sluice

#endif  // SLUICE_GRAPH_VIEW_PROFILE_H_

// What a drawing shows, whatever its format: vertices, in a tree of boxes. Text is as the graph has
// it, and each format escapes it.
#ifndef SLUICE_GRAPH_VIEW_DIAGRAM_H_
#define SLUICE_GRAPH_VIEW_DIAGRAM_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/view/profile.h"

namespace sluice::view {

// A family of ops, and the colour that it is drawn in.
struct OpKind {
  std::string_view name;
  std::string_view colour;
};

// An edge into a vertex. page/model.js numbers the kinds alike.
struct Input {
  enum Kind : std::uint8_t {
    kData,
    kControl,
    kPassed,  // An argument of a call. The edge to the function's parameter is drawn in its place.
  };
  int from = 0;
  int output = 0;
  Kind kind = kData;
};

// A node of a graph, or a step of a plan.
struct Vertex {
  const Node* node = nullptr;
  std::string name;
  // The part of the name that the boxes around it leave to say.
  std::string label;
  std::string op;
  OpKind kind;
  std::string device;
  // The type of each output.
  std::vector<std::string> outputs;
  std::vector<Input> inputs;
  // Attributes and the like, by name.
  std::vector<std::pair<std::string, std::string>> facts;
  int box = 0;
  // A constant or a variable is drawn as the line `note` inside the vertices that use it. `host` is
  // the first of those, or -1 for a vertex that is drawn by itself.
  int host = -1;
  std::string note;
  // From a profile: its time in one run, and its steps or its nodes in the other diagram.
  double seconds = 0;
  std::string_view fate;
  std::vector<int> related;
};

struct Box {
  enum Kind : std::uint8_t {
    kScope,
    kSeries,   // Boxes that are alike.
    kStretch,  // Neighbours that belong together, or are too many to lay out at once.
    kAside,    // Gradients, savers and the like. The edges that cross its border are left out.
    kCall,
    kBranch,
    kLoop,
  };
  std::string label;
  Kind kind = kScope;
  int parent = -1;
};

struct Diagram {
  // A vertex comes after its inputs, except along the edge that closes a TensorFlow 1 loop.
  std::vector<Vertex> vertices;
  // Box 0 holds everything. A box comes after its parent.
  std::vector<Box> boxes;
};

// A function is drawn inside the first node that calls it.
Diagram GraphDiagram(const Graph& graph);

// Also adds what `profile` says of each node to `graph`, the diagram of its graph.
Diagram PlanDiagram(const Profile& profile, Diagram& graph);

}  // namespace sluice::view

#endif  // SLUICE_GRAPH_VIEW_DIAGRAM_H_

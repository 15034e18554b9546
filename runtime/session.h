#ifndef SLUICE_RUNTIME_SESSION_H_
#define SLUICE_RUNTIME_SESSION_H_

#include <concepts>
#include <cstddef>
#include <filesystem>  // Also the clocks, without the calendars that make <chrono> slow to compile.
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/graph.h"
#include "sluice/graph/tensor.h"

namespace sluice {
namespace internal {
class Call;
class SessionState;
class VariableStore;
}  // namespace internal

class Variable;

// A tensor or a node to feed or run: a handle, or a name such as "c" or "c:0". A Variable stands
// for its value, and adds no node to the graph.
class Endpoint {
 public:
  using Target = std::variant<Output, Operation, std::string>;

  // These check nothing: a name is looked up when a Session runs or prepares it.
  Endpoint(Output output);
  Endpoint(Operation operation);
  Endpoint(const Variable& variable);
  template <std::convertible_to<std::string_view> Name>
  Endpoint(const Name& name) : target_(std::string(name)) {}

  const Target& target() const { return target_; }

 private:
  Target target_;
};

// A value for a placeholder, or for any other tensor, during one run. Its dtype must be the
// tensor's, and its shape must fit.
struct Feed {
  Endpoint tensor;
  Tensor value;
};

// What a prepared call takes, returns and runs.
struct Signature {
  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  // Nodes that are run for their effects.
  std::vector<Endpoint> targets;
  // Whether results that a GPU computes stay in its memory; see Tensor::device().
  bool keep_on_device = false;
};

// Ways to end a run early, with an Error. A run looks at them between its steps and in each
// iteration of a loop, until it starts to write variables, so one that ends early has changed none.
struct RunOptions {
  // Another thread cancels the run through the std::stop_source that this came from.
  std::stop_token stop;
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

// Where a node runs, and why.
struct NodePlacement {
  std::string node;
  std::string op;
  std::string device;
  std::string reason;
};

// A run whose names have been looked up: the fastest way to run. Calls are safe from several
// threads, and throw once the Session is closed.
class PreparedCall {
 public:
  // Takes the feeds and returns the fetches, in the signature's order.
  std::vector<Tensor> operator()(std::span<const Tensor> feeds = {}) const;
  std::vector<Tensor> operator()(std::initializer_list<Tensor> feeds) const;

  // The same, but `options` can end the run early, with an Error.
  std::vector<Tensor> operator()(const std::vector<Tensor>& feeds, const RunOptions& options) const;

  // An entry for each node that the call needs, those in functions included.
  std::vector<NodePlacement> placement() const;

 private:
  friend class Session;
  explicit PreparedCall(std::shared_ptr<internal::Call> call) : call_(std::move(call)) {}

  std::shared_ptr<internal::Call> call_;
};

// The values of variables, by name, for several Sessions to share. This is a handle: copies refer
// to the same values, which last as long as any copy or any open Session that was given one.
class VariableStore {
 public:
  // Starts empty, and shares nothing with other stores.
  VariableStore();

 private:
  friend class internal::SessionState;

  std::shared_ptr<internal::VariableStore> values_;
};

struct SessionOptions {
  // The threads that one run may use, the caller's included. 0 means one for each core that the
  // process may use. With 1, no thread is started.
  int threads = 0;
  // The device for nodes that ask for none, such as "CPU:0" or "GPU". It is an error if there is
  // no such device. Empty leaves the choice to Sluice.
  std::string device;
  // Whether a node that asks for a missing device is an error. Otherwise it runs on the CPU.
  bool strict_placement = false;
  // If set, gets a line for each node of each new call: its name, op, device and the reason.
  std::ostream* placement_log = nullptr;
  // Whether a GPU may round the operands of float32 matmuls and convolutions to TF32, which has 10
  // bits of mantissa and is several times faster.
  bool allow_tf32 = false;
  // Sessions that are given one store see each other's writes to variables of the same name, also
  // if their graphs differ. Without one, a Session has variables of its own.
  std::optional<VariableStore> variables;
  // The files, and the folders of files, that nodes loaded from a file may read, and those that
  // they may write and read. They may touch no others.
  std::vector<std::filesystem::path> readable_paths;
  std::vector<std::filesystem::path> writable_paths;
  // The most bytes of host memory that runs may hold in variables, temporaries and results. A run
  // that needs more fails. 0 means the memory of the machine.
  std::size_t memory_limit = 0;
};

// Runs a graph, and holds the values of its variables. The graph may grow meanwhile. All methods
// are safe to call from several threads, and each run is atomic.
//
// Feeds are only borrowed for the call, and results never change afterwards. A run that throws
// has changed no variable, and the Session stays usable.
class Session {
 public:
  // Keeps `graph` alive. Throws if `options` name a missing device, or a number of threads that is
  // negative or too large. `options.placement_log` is borrowed, and must last until Close().
  explicit Session(const Graph& graph, const SessionOptions& options = {});
  Session(Session&&) noexcept = default;
  // Closes this Session first. Running one that was moved from throws.
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // Computes one tensor. For a node with no outputs, or an Operation, the result is empty.
  Tensor Run(const Endpoint& fetch, const std::vector<Feed>& feeds = {},
             const RunOptions& options = {}) const;
  // Computes several in one run, and gives a result for each, in the order asked.
  std::vector<Tensor> Run(std::span<const Endpoint> fetches, const std::vector<Feed>& feeds = {},
                          const RunOptions& options = {}) const;
  std::vector<Tensor> Run(std::initializer_list<Endpoint> fetches,
                          const std::vector<Feed>& feeds = {},
                          const RunOptions& options = {}) const;

  // Throws if a name is wrong, a needed placeholder is not fed, or a needed op is unknown.
  PreparedCall Prepare(const Signature& signature) const;

  // Waits for runs in progress, then frees the variables, plans and threads. Closing again does
  // nothing. The destructor closes too.
  void Close();

 private:
  friend class Saver;

  // Throws if the Session was moved from.
  internal::SessionState& state() const;

  std::shared_ptr<internal::SessionState> state_;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_SESSION_H_

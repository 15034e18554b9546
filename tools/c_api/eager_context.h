// Runs single ops, each as a small graph that is compiled once.
#ifndef SLUICE_TOOLS_C_API_EAGER_CONTEXT_H_
#define SLUICE_TOOLS_C_API_EAGER_CONTEXT_H_

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sluice/runtime/session.h"
#include "sluice/tools/c_api/graph.h"

// Safe to use from several threads.
struct TFE_Context {
 public:
  explicit TFE_Context(sluice::SessionOptions options) : options_(std::move(options)) {}

  // The results of the op that `description` gives the name, device and attributes of.
  std::vector<sluice::Tensor> Run(const TF_OperationDescription& description,
                                  std::span<const sluice::Tensor> inputs);

  // Drops the compiled ops. Runs in progress keep theirs.
  void Clear();

 private:
  // The ops share a graph and a Session, and so one pool of threads. A graph never shrinks, so they
  // are dropped together too.
  struct Compiled {
    explicit Compiled(const sluice::SessionOptions& options) : session(graph, options) {}

    sluice::Graph graph;
    sluice::Session session;
    std::unordered_map<std::string, sluice::PreparedCall> calls;
    // What the ops take up, those that failed included, in bytes and roughly.
    std::size_t size = 0;
  };

  const sluice::SessionOptions options_;
  std::mutex mutex_;
  std::shared_ptr<Compiled> compiled_;
};

#endif  // SLUICE_TOOLS_C_API_EAGER_CONTEXT_H_

// What an op's `expand` function works with.
//
// That one function serves twice. When a node is added it runs on symbolic sizes, and the shapes
// of its results, and the requirements that fail, are the op's shape rule. When a plan is compiled
// it runs again to emit the op's primitives.
#ifndef SLUICE_OPS_PRIMITIVES_EXPANSION_H_
#define SLUICE_OPS_PRIMITIVES_EXPANSION_H_

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/graph/node.h"
#include "sluice/ops/primitives/builder.h"

namespace sluice::ir {

// What lies beyond one node's inputs: variables, functions and files. The compiler provides it.
class Environment {
 public:
  virtual ~Environment() = default;

  // The handle of the variable that `node` declares.
  virtual Value Handle(const Node& node) = 0;
  // The variable as of the last write that the current node depends on.
  virtual Value Read(const Value& handle) = 0;
  // The variable after all writes so far, which is what an update applies to.
  virtual Value ReadLatest(const Value& handle) = 0;
  virtual bool IsInitialized(const Value& handle) = 0;
  virtual void Write(const Value& handle, const Value& value) = 0;

  // The handle of a new variable that lasts only as long as the run, or the iteration, that makes
  // it.
  virtual Value NewLocal(const Value& initial) = 0;
  // The handle of another such, which goes with the local `handle` under `key`. When it is first
  // asked for, it starts with what `initial` gives for the value of that one.
  virtual Value Companion(const Value& handle, const std::string& key,
                          const std::function<Value(const Value&)>& initial) = 0;

  // These take the names of functions in the graph's library. A condition that is a scalar is true
  // unless it is zero or an empty string, and any other is true unless it has no elements.
  virtual Values Call(std::string_view function, const Values& arguments) = 0;
  virtual Values If(const Value& condition, std::string_view if_true, std::string_view if_false,
                    const Values& arguments) = 0;
  // An int32 `index` that is out of range picks the last branch.
  virtual Values Case(const Value& index, std::span<const FunctionName> branches,
                      const Values& arguments) = 0;
  virtual Values While(std::string_view condition, std::string_view body,
                       const Values& initial) = 0;

  // What the current node's kernel reads files with. It gives a file's bytes, and throws if the
  // file cannot be read or the Session does not allow it. It may outlive the environment.
  virtual std::function<std::string(std::string_view path)> FileReader() = 0;
};

class Expansion {
 public:
  Expansion(const Node& node, Builder& builder, Values inputs, Environment* environment)
      : node_(&node), builder_(&builder), inputs_(std::move(inputs)), environment_(environment) {}

  const Node& node() const { return *node_; }
  Builder& builder() const { return *builder_; }
  // Their number, dtypes and any ranks that the signature gives have been checked.
  const Values& inputs() const { return inputs_; }
  const Value& input(int index) const { return inputs_.at(index); }

  template <typename T>
  const T& attr(std::string_view name) const {
    return node_->attr<T>(name);
  }

  // There is none when a node is added, so most ops that need one have a shape rule of their own.
  bool has_environment() const { return environment_ != nullptr; }
  Environment& environment() const { return *environment_; }

 private:
  const Node* node_;
  Builder* builder_;
  Values inputs_;
  Environment* environment_;
};

}  // namespace sluice::ir

#endif  // SLUICE_OPS_PRIMITIVES_EXPANSION_H_

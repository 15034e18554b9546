// TensorFlow's C API, through the shared library. tests/tensorflow/c_api_test.py has the cases that
// need TensorFlow's files.
#include "tensorflow/c/eager/c_api.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

using Floats = std::vector<float>;
template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<TF_Tensor> Vector(const Floats& values) {
  const auto size = static_cast<std::int64_t>(values.size());
  Owned<TF_Tensor> tensor(TF_AllocateTensor(TF_FLOAT, &size, 1, size * sizeof(float)),
                          TF_DeleteTensor);
  std::ranges::copy(values, static_cast<float*>(TF_TensorData(tensor.get())));
  return tensor;
}

Floats ValuesOf(const Owned<TF_Tensor>& tensor) {
  const auto* first = static_cast<float*>(TF_TensorData(tensor.get()));
  return {first, first + TF_TensorElementCount(tensor.get())};
}

// A graph, and a Session that was made while it was empty.
class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() {
    TF_DeleteGraph(graph);
    TF_DeleteSession(session, status);
    TF_DeleteStatus(status);
  }

  void Ok() const {
    INFO(TF_Message(status));
    REQUIRE(TF_GetCode(status) == TF_OK);
  }

  void Failed(TF_Code code, const std::string& mention) const {
    CHECK_THAT(TF_Message(status), Catch::Matchers::ContainsSubstring(mention));
    CHECK(TF_GetCode(status) == code);
  }

  TF_Output Add(const char* op, const char* name, const std::vector<TF_Output>& inputs,
                const std::function<void(TF_OperationDescription*)>& describe = {}) const {
    TF_OperationDescription* description = TF_NewOperation(graph, op, name);
    for (const TF_Output& input : inputs) TF_AddInput(description, input);
    if (describe) describe(description);
    return {TF_FinishOperation(description, status), 0};
  }

  TF_Output Placeholder(const char* name, TF_DataType dtype = TF_FLOAT) const {
    return Add("Placeholder", name, {}, [&](auto* node) { TF_SetAttrType(node, "dtype", dtype); });
  }

  TF_Output Constant(const char* name, const Floats& values) const {
    return Add("Const", name, {}, [&](auto* node) {
      TF_SetAttrType(node, "dtype", TF_FLOAT);
      TF_SetAttrTensor(node, "value", Vector(values).get(), status);
    });
  }

  Owned<TF_Tensor> Run(TF_Output fetch, TF_Output feed = {}, TF_Tensor* value = nullptr) const {
    TF_Tensor* result = nullptr;
    TF_SessionRun(session, nullptr, &feed, &value, value != nullptr ? 1 : 0, &fetch, &result, 1,
                  nullptr, 0, nullptr, status);
    return {result, TF_DeleteTensor};
  }

  Floats Compute(TF_Output fetch, TF_Output feed = {}, const Floats& values = {}) const {
    const Owned<TF_Tensor> result =
        Run(fetch, feed, values.empty() ? nullptr : Vector(values).get());
    Ok();
    return ValuesOf(result);
  }

  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = TF_NewSession(graph, nullptr, status);
};

TEST_CASE_METHOD(Rig, "A graph is built, queried, run and differentiated") {
  TF_Output x = Placeholder("x");
  const TF_Output w = Constant("w", {1, 2, 3});
  TF_Output y = Add("Mul", "y", {Add("Square", "square", {x}), w});
  CHECK(Compute(y, x, {1, 2, 4}) == Floats{1, 8, 48});
  CHECK(Compute(y, x, {2}) == Floats{4, 8, 12});

  CHECK(TF_GraphOperationByName(graph, "y") == y.oper);
  CHECK(TF_GraphOperationByName(graph, "z") == nullptr);
  CHECK(TF_OperationInput({y.oper, 1}).oper == w.oper);
  TF_Input consumer{};
  CHECK(TF_OperationOutputConsumers(w, &consumer, 1) == 1);
  CHECK((consumer.oper == y.oper && consumer.index == 1));
  CHECK(TF_GraphGetTensorNumDims(graph, x, status) == -1);
  std::int64_t size = 0;
  TF_GraphGetTensorShape(graph, w, &size, 1, status);
  CHECK(size == 3);

  TF_Output slope{};
  TF_AddGradients(graph, &y, 1, &x, 1, nullptr, status, &slope);
  Ok();
  CHECK(Compute(slope, x, {1, 2, 4}) == Floats{2, 8, 24});
  TF_Output other = Placeholder("other");
  TF_AddGradients(graph, &y, 1, &other, 1, nullptr, status, &slope);
  Failed(TF_INVALID_ARGUMENT, "other:0");
}

TEST_CASE_METHOD(Rig, "Mistakes give a status, and leave the Session usable") {
  const TF_Output x = Placeholder("x");
  CHECK(Placeholder("x").oper == nullptr);
  Failed(TF_INVALID_ARGUMENT, "already has a node called 'x'");
  Add("AddV2", "sum", {Constant("a", {1, 2}), Constant("b", {1, 2, 3})});
  Failed(TF_INVALID_ARGUMENT, "'sum'");
  Add("Neg", "orphan", {TF_Output{}});
  Failed(TF_INVALID_ARGUMENT, "is null");
  Add("Placeholder", "p", {}, [](auto* node) { TF_SetAttrIntList(node, "list", nullptr, -1); });
  Failed(TF_INVALID_ARGUMENT, "-1 items");
  CHECK(Run(x) == nullptr);
  Failed(TF_INVALID_ARGUMENT, "must be fed");
  Run({x.oper, 1});
  Failed(TF_NOT_FOUND, "no output 1");
  CHECK(TF_LoadLibrary("ops.so", status) == nullptr);
  Failed(TF_UNIMPLEMENTED, "TF_LoadLibrary");
  CHECK(Compute(x, x, {5}) == Floats{5});
  TF_CloseSession(session, status);
  Run(x, x, Vector({5}).get());
  Failed(TF_FAILED_PRECONDITION, "closed");
}

TEST_CASE_METHOD(Rig, "Writing to a result changes nothing else") {
  const TF_Output constant = Constant("c", {1, 2});
  const TF_Output x = Placeholder("x");
  const Owned<TF_Tensor> fed = Vector({3});
  *static_cast<float*>(TF_TensorData(Run(constant).get())) = 9;
  *static_cast<float*>(TF_TensorData(Run(x, x, fed.get()).get())) = 9;
  CHECK(Compute(constant) == Floats{1, 2});
  CHECK(ValuesOf(fed) == Floats{3});
}

TEST_CASE_METHOD(Rig, "A tensor frees the caller's memory once, when its last user goes") {
  std::array<float, 2> values = {1, 2};
  int freed = 0;
  const auto make = [&](std::int64_t size) {
    return TF_NewTensor(
        TF_FLOAT, &size, 1, values.data(), sizeof values,
        [](void*, size_t, void* count) { ++*static_cast<int*>(count); }, &freed);
  };
  CHECK(make(3) == nullptr);
  CHECK(freed == 1);
  TF_Tensor* tensor = make(2);
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  CHECK(TF_TensorMaybeMove(tensor) == nullptr);
  TF_DeleteTensor(tensor);
  CHECK(freed == 1);
  TFE_DeleteTensorHandle(handle);
  CHECK(freed == 2);
}

TEST_CASE_METHOD(Rig, "Small, large and viewed strings pass through a run") {
  const std::vector<std::string> texts = {std::string("a\0b", 3), std::string(22, 's'),
                                          std::string(23, 'l'), "viewed"};
  const std::int64_t count = 4;
  const Owned<TF_Tensor> fed(TF_AllocateTensor(TF_STRING, &count, 1, count * sizeof(TF_TString)),
                             TF_DeleteTensor);
  auto* in = static_cast<TF_TString*>(TF_TensorData(fed.get()));
  for (int i = 0; i < count; ++i)
    (i < 3 ? TF_StringCopy : TF_StringAssignView)(in + i, texts[i].data(), texts[i].size());
  const TF_Output x = Placeholder("x", TF_STRING);
  const Owned<TF_Tensor> result = Run(Add("Identity", "y", {x}), x, fed.get());
  Ok();
  const auto* out = static_cast<TF_TString*>(TF_TensorData(result.get()));
  for (int i = 0; i < count; ++i) {
    TF_StringDealloc(in + i);
    CHECK(std::string(TF_StringGetDataPointer(out + i), TF_StringGetSize(out + i) + 1) ==
          texts[i] + '\0');
  }
}

TEST_CASE_METHOD(Rig, "Attributes read back as they were set") {
  const std::array<const void*, 2> words = {"ab", "cde"};
  const std::array<size_t, 2> lengths = {2, 3};
  const std::array<unsigned char, 2> flags = {0, 1};
  const std::array<std::int64_t, 2> dims = {-1, 7};
  TF_Operation* node =
      Add("NoOp", "n", {}, [&](auto* description) {
        TF_SetAttrStringList(description, "_words", words.data(), lengths.data(), 2);
        TF_SetAttrBoolList(description, "_flags", flags.data(), 2);
        TF_SetAttrShape(description, "_shape", dims.data(), 2);
        TF_SetAttrFloat(description, "_rate", 1);
        TF_SetAttrFloat(description, "_rate", 0.5);
      }).oper;
  CHECK(TF_OperationGetNumAttrs(node) == 4);
  const TF_AttrMetadata about = TF_OperationGetAttrMetadata(node, "_words", status);
  CHECK((about.is_list == 1 && about.list_size == 2 && about.type == TF_ATTR_STRING &&
         about.total_size == 5));
  std::string storage(5, ' ');
  std::array<void*, 2> starts{};
  std::array<size_t, 2> sizes{};
  TF_OperationGetAttrStringList(node, "_words", starts.data(), sizes.data(), 2, storage.data(), 4,
                                status);
  Failed(TF_INVALID_ARGUMENT, "too small");
  TF_OperationGetAttrStringList(node, "_words", starts.data(), sizes.data(), 2, storage.data(), 5,
                                status);
  CHECK((storage == "abcde" && sizes == lengths && starts[1] == &storage[2]));
  std::array<unsigned char, 2> read_flags{};
  TF_OperationGetAttrBoolList(node, "_flags", read_flags.data(), 2, status);
  CHECK(read_flags == flags);
  std::array<std::int64_t, 2> read_dims{};
  TF_OperationGetAttrShape(node, "_shape", read_dims.data(), 2, status);
  CHECK(read_dims == dims);
  float rate = 0;
  TF_OperationGetAttrFloat(node, "_rate", &rate, status);
  CHECK(rate == 0.5);
  TF_OperationGetAttrInt(node, "_rate", read_dims.data(), status);
  Failed(TF_INVALID_ARGUMENT, "another type");
}

TEST_CASE_METHOD(Rig,
                 "A GraphDef is imported into an empty graph, and again with its input mapped") {
  const Rig source;
  source.Add("Square", "y", {source.Placeholder("x")});
  const Owned<TF_Buffer> bytes(TF_NewBuffer(), TF_DeleteBuffer);
  TF_GraphToGraphDef(source.graph, bytes.get(), status);
  const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                TF_DeleteImportGraphDefOptions);
  TF_ImportGraphDefOptionsAddReturnOutput(options.get(), "y", 0);
  const auto import = [&] {
    TF_Output y{};
    TF_GraphImportGraphDefWithReturnOutputs(graph, bytes.get(), options.get(), &y, 1, status);
    return y;
  };
  const TF_Output first = import();
  const TF_Output x = {TF_GraphOperationByName(graph, "x"), 0};
  CHECK(Compute(first, x, {3}) == Floats{9});
  import();
  Failed(TF_INVALID_ARGUMENT, "already has a node");

  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "x", 0, first);
  TF_ImportGraphDefOptionsSetUniquifyNames(options.get(), 1);
  const TF_Output second = import();
  CHECK(Compute(second, x, {3}) == Floats{81});
  CHECK(TF_OperationName(second.oper) == std::string("y_1"));
  TF_ImportGraphDefOptionsSetPrefix(options.get(), "y");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options.get(), 1);
  CHECK(TF_OperationName(import().oper) == std::string("y_2/y"));

  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "x", 0, Placeholder("text", TF_STRING));
  import();
  Failed(TF_INVALID_ARGUMENT, "cannot replace");
  Add("Neg", "foreign", {{TF_GraphOperationByName(source.graph, "x"), 0}});
  Failed(TF_INVALID_ARGUMENT, "another graph");
}

TEST_CASE_METHOD(Rig, "A graph has the versions that it was imported with") {
  const auto versions = [&] {
    const Owned<TF_Buffer> bytes(TF_NewBuffer(), TF_DeleteBuffer);
    TF_GraphVersions(graph, bytes.get(), status);
    Ok();
    return std::string(static_cast<const char*>(bytes->data), bytes->length);
  };
  CHECK(versions() == "\x08\xD1\x10");  // producer: 2129
  const std::string text =
      "node { name: 'a' op: 'NoOp' } versions { producer: 27 min_consumer: 12 }";
  const TF_Buffer graph_def = {text.data(), text.size(), nullptr};
  TF_GraphImportGraphDef(graph, &graph_def, nullptr, status);
  Ok();
  CHECK(versions() == "\x08\x1B\x10\x0C");
}

TEST_CASE_METHOD(Rig, "Eager ops run from several threads, and differ by their attributes") {
  const Owned<TFE_Context> context(TFE_NewContext(nullptr, status), TFE_DeleteContext);
  const auto leaky_relu = [&](const Floats& values, float alpha, TF_Status* own) {
    const Owned<TFE_Op> op(TFE_NewOp(context.get(), "LeakyRelu", own), TFE_DeleteOp);
    const Owned<TFE_TensorHandle> input(TFE_NewTensorHandle(Vector(values).get(), own),
                                        TFE_DeleteTensorHandle);
    TFE_OpAddInput(op.get(), input.get(), own);
    TFE_OpSetAttrFloat(op.get(), "alpha", alpha);
    TFE_OpSetAttrType(op.get(), "T", TF_DOUBLE);  // The input's dtype counts, as in TensorFlow.
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op.get(), &result, &count, own);
    const Owned<TFE_TensorHandle> kept(result, TFE_DeleteTensorHandle);
    return count == 1 ? ValuesOf({TFE_TensorHandleResolve(result, own), TF_DeleteTensor})
                      : Floats();
  };
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    for (int i = 1; i <= 4; ++i) {
      threads.emplace_back([&, i] {
        const Owned<TF_Status> own(TF_NewStatus(), TF_DeleteStatus);
        // More alphas than the context keeps ops.
        for (int step = 0; step < 300; ++step) {
          const float alpha = static_cast<float>(step * 4 + i) / 2048;
          right += leaky_relu(Floats(i, -2), alpha, own.get()) == Floats(i, -2 * alpha) ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 1200);

  const Owned<TFE_Op> unknown(TFE_NewOp(context.get(), "NoSuchOp", status), TFE_DeleteOp);
  int count = 0;
  TFE_Execute(unknown.get(), nullptr, &count, status);
  Failed(TF_UNIMPLEMENTED, "NoSuchOp");
}

}  // namespace

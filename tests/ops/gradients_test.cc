// Checks every gradient rule in the registry against central differences.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sluice/graph/op_def.h"
#include "sluice/ops/backward_pass.h"
#include "sluice/sluice.h"
#include "sluice/tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Number = std::complex<double>;

std::vector<GradientCase>& Table() {
  static std::vector<GradientCase> table;
  return table;
}

bool IsSingle(DType dtype) { return dtype == DType::kFloat32 || dtype == DType::kComplex64; }

std::vector<Number> Numbers(const Tensor& tensor) {
  return tensor.ConvertedTo(DType::kComplex128).ToVector<Number>();
}

// One from each of as many equal intervals, and near its middle, so that no two are close.
std::vector<Number> Draw(const Varying& input, std::mt19937& random) {
  const std::int64_t count = input.shape.num_elements();
  std::vector<Number> numbers(count);
  for (const Number unit : {Number(1, 0), Number(0, 1)}) {
    std::vector<double> parts;
    for (int i = 0; i < count; ++i) {
      const double place = (i + 0.55 + (0.3 * std::generate_canonical<double, 32>(random))) / count;
      parts.push_back(input.low + (place * (input.high - input.low)));
    }
    std::ranges::shuffle(parts, random);
    for (int i = 0; i < count; ++i) numbers[i] += unit * parts[i];
    if (!kComplexes.contains(input.dtype)) break;
  }
  return numbers;
}

// A real scalar in which each element of `y` has a weight of its own. It is not linear, so that the
// gradient that reaches `y` has a gradient too.
Output Mixed(const Output& y, double phase) {
  const bool is_complex = kComplexes.contains(y.dtype());
  const Output flat = Cast(Reshape(y, {-1}), is_complex ? DType::kComplex128 : DType::kFloat64);
  const Output parts = is_complex ? Concat({Real(flat), Imag(flat)}, 0) : flat;
  const Output weights = Sin((Cast(Range(0, NumElements(parts)), DType::kFloat64) * 1.7) + phase);
  return ReduceSum(parts * (weights + (0.1 * parts)));
}

class Check {
 public:
  Check(const GradientCase& tested, Form form) : tested_(&tested) {
    for (const Varying& input : tested.inputs) {
      Shape shape = form == Form::kStatic ? input.shape : Shape::Unknown();
      if (form == Form::kOpen) shape = std::vector(input.shape.rank(), Shape::kOpen);
      xs_.push_back(Placeholder(graph_, input.dtype, shape, "feed"));
    }
    const Output y = tested.function(xs_);
    last_op_ = y.operation().op();
    Output scalar = Mixed(y, 1);
    for (int order = 1; order <= (tested.second_order ? 2 : 1); ++order) {
      NoteOpsBefore(scalar);
      scalars_.emplace_back(scalar);
      const auto gradients = Gradients(scalar, {xs_.begin(), xs_.end()});
      scalar = Constant(graph_, 0.0);
      for (std::size_t i = 0; i < xs_.size(); ++i) {
        const Output gradient = gradients[i] ? *gradients[i] : ZerosLike(xs_[i]);
        gradients_.push_back(Identity(gradient, "result"));
        scalar = scalar + Mixed(gradient, 2.0 + i);
      }
    }
  }

  const std::set<std::string>& ops() const { return ops_; }

  // Compares the gradients with the differences along a few random directions for each input.
  void Run() const {
    constexpr int kDirections = 3;
    std::mt19937 random(1);
    const std::vector<Varying>& inputs = tested_->inputs;
    const std::vector<Tensor> feeds = Feeds(random);
    const Session session(graph_, {.threads = 1});
    const PreparedCall call = Prepare(session);
    const std::vector<Tensor> results = call(feeds);

    const bool is_single = std::ranges::any_of(inputs, IsSingle, &Varying::dtype);
    const double step = is_single ? 2e-3 : 1e-6;
    for (std::size_t i = 0; i < inputs.size() * kDirections; ++i) {
      const std::size_t which = i / kDirections;
      const Varying& input = inputs[which];
      const std::vector<Number> direction = Draw({input.shape, -1, 1, input.dtype}, random);
      const auto moved = [&](double by) {
        std::vector<Number> there = Numbers(feeds[which]);
        for (std::size_t k = 0; k < there.size(); ++k) there[k] += by * direction[k];
        std::vector<Tensor> changed = feeds;
        changed[which] = Tensor(there, input.shape).ConvertedTo(input.dtype);
        return call(changed);
      };
      const std::vector<Tensor> ahead = moved(step);
      const std::vector<Tensor> behind = moved(-step);
      for (std::size_t order = 0; order < scalars_.size(); ++order) {
        INFO(last_op_ << ", order " << order + 1 << ", input " << which);
        const Tensor& gradient = results[scalars_.size() + (order * inputs.size()) + which];
        REQUIRE(gradient.shape() == input.shape);
        double slope = 0;
        double scale = 1;
        for (std::size_t k = 0; const Number part : Numbers(gradient)) {
          slope += (std::conj(part) * direction[k++]).real();
          scale = std::max(scale, std::abs(part));
        }
        const double difference =
            (ahead[order].scalar<double>() - behind[order].scalar<double>()) / (2 * step);
        CAPTURE(slope, difference);
        CHECK(std::abs(slope - difference) <= scale * (is_single ? 1e-2 : 1e-6));
      }
    }
  }

  // Writes the graph, with the values of its inputs and gradients under their nodes' names.
  void Save(const std::filesystem::path& folder) const {
    std::filesystem::create_directories(folder);
    SaveGraph(graph_, folder / "graph.pb");
    std::mt19937 random(1);
    const std::vector<Tensor> feeds = Feeds(random);
    const Session session(graph_, {.threads = 1});
    const std::vector<Tensor> results = Prepare(session)(feeds);
    for (std::size_t i = 0; i < gradients_.size(); ++i) {
      if (i < feeds.size()) SaveNpy(feeds[i], folder / (xs_[i].operation().name() + ".npy"));
      SaveNpy(results[scalars_.size() + i], folder / (gradients_[i].operation().name() + ".npy"));
    }
  }

 private:
  std::vector<Tensor> Feeds(std::mt19937& random) const {
    std::vector<Tensor> feeds;
    for (const Varying& input : tested_->inputs)
      feeds.push_back(Tensor(Draw(input, random), input.shape).ConvertedTo(input.dtype));
    return feeds;
  }

  PreparedCall Prepare(const Session& session) const {
    std::vector<Endpoint> fetches(scalars_.begin(), scalars_.end());
    fetches.insert(fetches.end(), gradients_.begin(), gradients_.end());
    return session.Prepare({.feeds = {xs_.begin(), xs_.end()}, .fetches = fetches});
  }

  void NoteOpsBefore(const Output& y) {
    std::vector<Edge> sources;
    for (const Output& x : xs_) sources.push_back(x.edge());
    for (const Edge& edge : internal::TensorsBetween(graph_, sources, {y.edge()})) {
      ops_.insert(edge.node->op);
    }
  }

  const GradientCase* tested_;
  Graph graph_;
  std::vector<Output> xs_;
  // One for each order, and for each of those a gradient for each input.
  std::vector<Output> scalars_;
  std::vector<Output> gradients_;
  std::set<std::string> ops_;
  std::string last_op_;
};

TEST_CASE("gradients agree with finite differences") {
  for (const GradientCase& tested : Table()) {
    for (const Form form : {Form::kStatic, Form::kOpen, Form::kAnyRank}) {
      if (form == Form::kAnyRank && !tested.any_rank) continue;
      INFO(tested.location.file_name()
           << ":" << tested.location.line() << ", form " << static_cast<int>(form));
      CHECK_NOTHROW(Check(tested, form).Run());
    }
  }
}

// For tests/tensorflow/gradients_test.py, which runs these graphs in TensorFlow.
TEST_CASE("write the graphs of the gradients into the current folder", "[.write_gradients]") {
  for (int number = 0; const GradientCase& tested : Table()) {
    const std::string file = std::filesystem::path(tested.location.file_name()).stem();
    const std::string name = file + "-" + std::to_string(tested.location.line());
    if (!tested.in_tensorflow) continue;
    CHECK_NOTHROW(Check(tested, *tested.in_tensorflow).Save(name + "-" + std::to_string(number++)));
  }
}

// The starts of the names of ops whose rules work on state or bodies, or are not derivatives, and
// where they are checked.
constexpr std::array kCheckedElsewhere = {
    // tests/behaviour/training_test.cc
    "ReadVariableOp", "ResourceGather",
    // tests/runtime/control_flow_gradients_test.cc and tests/tensorflow/control_flow_test.py
    "If", "Case", "While", "StatelessIf", "StatelessCase", "StatelessWhile", "PartitionedCall",
    "StatefulPartitionedCall", "Switch", "Merge", "RefSwitch", "RefMerge", "Optional", "TensorList",
    // Below.
    "FakeQuant"};

TEST_CASE("the gradient of fake quantization is that of its clamp") {
  const Graph graph;
  const Output x = Constant(graph, {{-2.F, 0.3F}, {0.6F, 5.F}});
  const Session session(graph);
  const Tensor inside = {{0.F, 1.F}, {1.F, 0.F}};
  const Output fixed = AddOp("FakeQuantWithMinMaxArgs", {x}, {{"min", 0.F}, {"max", 1.F}}).output();
  CHECK(session.Run(Gradients(fixed, {x})[0].value_or(x)) == inside);
  for (const auto& [bound, for_low] :
       {std::pair(Tensor(1.F), Tensor(1.F)), std::pair(Tensor{1.F, 1.F}, Tensor{1.F, 0.F})}) {
    const Output high = Constant(graph, bound);
    const Output low = ZerosLike(high);
    const auto gradients = Gradients(FakeQuantize(x, low, high), {x, low});
    CHECK(session.Run(gradients[0].value_or(x)) == inside);
    CHECK(session.Run(gradients[1].value_or(x)) == for_low);
  }
}

// The case of an op that has none in the tables: all its inputs vary, and need no attributes.
GradientCase PlainCase(const OpDef& op) {
  const auto lacks_doubles = [](const AttrDef& attr) {
    return !attr.allowed.empty() && !attr.allowed.contains(DType::kFloat64);
  };
  const DType common =
      std::ranges::any_of(op.attrs, lacks_doubles) ? DType::kFloat32 : DType::kFloat64;
  GradientCase plain{Op(op.name)};
  for (const ArgDef& input : op.inputs) {
    plain.inputs.push_back({std::vector<std::int64_t>(input.rank < 0 ? 3 : input.rank, 2), -2, 2,
                            input.dtype == DType::kUnknown ? common : input.dtype});
  }
  return plain;
}

TEST_CASE("every op has a gradient that is checked, or says why it has none") {
  std::set<std::string> covered;
  for (const GradientCase& tested : Table()) {
    CHECK_NOTHROW(covered.merge(std::set(Check(tested, Form::kStatic).ops())));
  }
  std::string undecided;
  for (const OpDef* op : internal::AllOps()) {
    if (static_cast<bool>(op->gradient) != op->no_gradient.empty()) undecided += " " + op->name;
    if (!op->gradient || internal::IsFlat(*op)) continue;
    const auto names_it = [&](const char* start) { return op->name.starts_with(start); };
    if (covered.contains(op->name) || std::ranges::any_of(kCheckedElsewhere, names_it)) continue;
    INFO(op->name << " has no case in the tables, so it gets a plain one");
    CHECK_NOTHROW(Check(PlainCase(*op), Form::kOpen).Run());
  }
  CHECK(undecided == "");  // NOLINT(readability-container-size-empty): this prints the names.
}

}  // namespace

std::function<Output(Xs)> Op(std::string op, std::vector<Operand> rest, Attrs attrs, int output) {
  return [op = std::move(op), rest = std::move(rest), attrs = std::move(attrs), output](Xs xs) {
    std::vector<Operand> operands(xs.begin(), xs.end());
    operands.insert(operands.end(), rest.begin(), rest.end());
    return AddOp(op, operands, attrs).output(output);
  };
}

GradientCases::GradientCases(const std::vector<GradientCase>& cases) {
  Table().insert(Table().end(), cases.begin(), cases.end());
}

}  // namespace sluice::testing

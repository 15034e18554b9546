// The target that gives each registered op wrong attributes, ranks and values. It learns which
// attributes an op needs from its errors, and goes on from the cases that ran.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sluice/graph/op_def.h"
#include "sluice/tests/reliability/fuzz.h"

namespace sluice::fuzz {
namespace {

using Dims = std::vector<std::int64_t>;

constexpr int kMostRepairs = 12;
constexpr std::size_t kCasesKept = 20;

struct Input {
  Tensor value;
  // A constant; or a placeholder of a known shape, a known rank, or neither.
  int form = 0;
};

struct Case {
  std::map<std::string, Attr> attrs;
  std::vector<Input> inputs;
};

DType AnyDType(Random& random, DTypeSet allowed = kTensorTypes) {
  while (true) {
    const auto dtype = random.OneIn(2)
                           ? random.Pick({DType::kFloat32, DType::kInt32, DType::kInt64})
                           : static_cast<DType>(random.Below(24));
    if (kTensorTypes.contains(dtype) && allowed.contains(dtype)) return dtype;
  }
}

Dims AnyDims(Random& random, int rank) {
  Dims dims(rank >= 0 ? rank : random.Pick({0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5}));
  for (std::int64_t& size : dims) size = random.Pick({0, 1, 1, 2, 2, 2, 2, 3, 4});
  return dims;
}

float AnyFloat(Random& random) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return random.OneIn(8) ? random.Pick({kInfinity, -kInfinity, kInfinity * 0, 1e-30F})
                         : static_cast<float>(random.Integer()) / 2;
}

std::string AnyString(Random& random) {
  return random.Pick({"",         " ",         "a b",        "12",        "-1e9",      "(",
                      "\xFF",     "SAME",      "VALID",      "EXPLICIT",  "NHWC",      "NCHW",
                      "NDHWC",    "NCDHW",     "REFLECT",    "SYMMETRIC", "ij,jk->ik", "...ii->...",
                      "bilinear", "UTF8_CHAR", "LEFT_RIGHT", "ROW_SPLITS"});
}

Tensor AnyTensor(Random& random, DType dtype, const Shape& shape) {
  Tensor tensor = Tensor::Zeros(dtype, shape);
  std::vector<std::string> strings(tensor.num_elements());
  for (std::string& text : strings) text = AnyString(random);
  if (dtype == DType::kString) return {strings, shape};
  const bool is_tame = random.OneIn(2);
  auto* next = static_cast<std::byte*>(tensor.mutable_data());
  for (std::int64_t i = 0; i < tensor.num_elements(); ++i) {
    // An integer's low bytes come first.
    const std::int64_t number = is_tame ? random.Below(3) : random.Integer();
    const Tensor element = kIntegers.contains(dtype) ? Tensor(number)
                           : dtype == DType::kBool   ? Tensor(random.OneIn(2))
                                                     : Tensor(AnyFloat(random)).ConvertedTo(dtype);
    next = std::copy_n(static_cast<const std::byte*>(element.data()), SizeOf(dtype), next);
  }
  return tensor;
}

template <typename Make>
auto Several(Random& random, const Make& make) {
  std::vector<decltype(make())> list(random.Pick({0, 1, 1, 2, 4, 4, 4, 5, 8}));
  for (auto& item : list) item = make();
  return list;
}

// A value of the same kind as `like`.
Attr AnyAttr(Random& random, const Attr& like) {
  const auto shape = [&] {
    return random.OneIn(4) ? Shape::Unknown() : Shape(AnyDims(random, -1));
  };
  const std::vector<Attr> kinds = {
      random.Integer(),
      AnyFloat(random),
      random.OneIn(2),
      AnyString(random),
      AnyDType(random),
      shape(),
      Attr(std::in_place_type<Tensor>, AnyTensor(random, AnyDType(random), AnyDims(random, -1))),
      Several(random, [&] { return random.OneIn(4) ? random.Integer() : std::int64_t{1}; }),
      Several(random, [&] { return AnyFloat(random); }),
      Several(random, [&] { return AnyString(random); }),
      Several(random, [&] { return AnyDType(random); }),
      Several(random, shape)};
  const auto same = std::ranges::find(kinds, like.index(), &Attr::index);
  return same != kinds.end() ? *same : random.Pick(kinds);
}

Case NewCase(const OpDef& op, Random& random) {
  Case made;
  std::map<std::string, DType> dtypes;
  for (const AttrDef& attr : op.attrs) {
    if (!attr.allowed.empty() && !attr.allowed.contains(DType::kVariant))
      made.attrs[attr.name] = dtypes[attr.name] = AnyDType(random, attr.allowed);
  }
  const Dims common = AnyDims(random, -1);
  const std::int64_t count = random.Below(4);
  for (const ArgDef& arg : op.inputs) {
    const DType dtype =
        kTensorTypes.contains(arg.dtype)
            ? arg.dtype
            : dtypes.try_emplace(arg.dtype_attr.empty() ? "T" : arg.dtype_attr, AnyDType(random))
                  .first->second;
    if (!arg.count_attr.empty()) made.attrs[arg.count_attr] = count;
    if (arg.is_list) made.attrs[arg.dtype_attr] = std::vector<DType>(count, dtype);
    for (std::int64_t i = 0; i < (arg.is_list || !arg.count_attr.empty() ? count : 1); ++i) {
      const Dims dims = arg.rank < 0 && random.OneIn(2) ? common : AnyDims(random, arg.rank);
      made.inputs.push_back({AnyTensor(random, dtype, dims), static_cast<int>(random.Below(4))});
    }
  }
  return made;
}

void Vary(Case& varied, const OpDef& op, Random& random) {
  for (const AttrDef& attr : op.attrs) {
    if (attr.fallback && attr.allowed.empty() && random.OneIn(6))
      varied.attrs[attr.name] = AnyAttr(random, *attr.fallback);
  }
  for (auto& [name, attr] : varied.attrs) {
    if (!std::holds_alternative<DType>(attr) && random.OneIn(8)) attr = AnyAttr(random, attr);
  }
  for (auto& [value, form] : varied.inputs) {
    if (random.OneIn(3)) form = static_cast<int>(random.Below(4));
    if (!random.OneIn(3)) continue;
    Dims dims(value.shape().dims().begin(), value.shape().dims().end());
    if (!dims.empty() && random.OneIn(2)) dims[random.Below(std::ssize(dims))] = random.Below(5);
    value = AnyTensor(random, value.dtype(), random.OneIn(8) ? AnyDims(random, -1) : dims);
  }
}

std::string Describe(const OpDef& op, const Case& tried) {
  std::ostringstream text;
  text << op.name;
  for (const auto& [value, form] : tried.inputs)
    text << "\nform " << form << ' ' << value.dtype() << value.shape() << ' ' << value;
  return text.str();
}

void Run(const OpDef& op, const Case& tried) {
  const std::string description = Describe(op, tried);
  Announce(description);
  const Graph g;
  NodeSpec spec{.op = op.name, .attrs = {tried.attrs.begin(), tried.attrs.end()}};
  std::vector<Feed> feeds;
  for (const auto& [value, form] : tried.inputs) {
    const ArgDef& arg = op.inputs[std::min(spec.inputs.size(), op.inputs.size() - 1)];
    const Shape shape = form == 1   ? value.shape()
                        : form == 2 ? Shape(Dims(value.shape().rank(), -1))
                                    : Shape::Unknown();
    Output input = form == 0 || arg.dtype == DType::kResource
                       ? Constant(g, value)
                       : Placeholder(g, value.dtype(), shape);
    if (input.operation().op() == "Placeholder") feeds.push_back({input.name(), value});
    if (arg.dtype == DType::kResource) input = Variable(input).handle();
    spec.inputs.push_back(arg.dtype == DType::kVariant ? ListFromTensor(input) : input);
  }
  const Operation node = g.AddNode(std::move(spec));
  Group(g, {node}, "y");
  for (const Output& output : node.outputs()) {
    if (kTensorTypes.contains(output.dtype())) Identity(output, "y");
  }
  // A loaded graph may touch no file.
  Announce(description + "\n" + SerializeGraph(g, GraphFormat::kText));
  RunBriefly(ParseGraph(SerializeGraph(g)), feeds);
}

// Gives the case the attribute that `error` asks for, if it does.
bool Repair(Case& broken, const Error& error, Random& random) {
  const std::string text = error.what();
  const std::string lead = "attribute '";
  if (text.find(lead) == std::string::npos) return false;
  const std::size_t start = text.find(lead) + lead.size();
  broken.attrs[text.substr(start, text.find('\'', start) - start)] = AnyAttr(random, OpaqueAttr());
  return true;
}

}  // namespace

Trial OpTrial(const std::filesystem::path& /*folder*/) {
  // By op, the cases that ran; and attributes of the kinds that it takes.
  auto ran = std::make_shared<std::map<const OpDef*, std::vector<Case>>>();
  auto learnt = std::make_shared<std::map<const OpDef*, std::map<std::string, Attr>>>();
  return [ran, learnt, ops = internal::AllOps()](Random& random) {
    const OpDef& op = *random.Pick(ops);
    std::vector<Case>& kept = (*ran)[&op];
    Case tried = kept.empty() || random.OneIn(4) ? NewCase(op, random) : random.Pick(kept);
    for (const auto& [name, like] : (*learnt)[&op])
      tried.attrs.try_emplace(name, AnyAttr(random, like));
    Vary(tried, op, random);
    for (int repairs = 0;; ++repairs) {
      try {
        Run(op, tried);
        break;
      } catch (const Error& error) {
        const std::map<std::string, Attr> before = tried.attrs;
        if (repairs < kMostRepairs && Repair(tried, error, random)) continue;
        if (repairs > 0) (*learnt)[&op] = before;
        throw;
      }
    }
    (kept.size() < kCasesKept ? kept.emplace_back() : kept[random.Below(std::ssize(kept))]) = tried;
  };
}

}  // namespace sluice::fuzz

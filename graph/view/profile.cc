#include "sluice/graph/view/profile.h"

#include <algorithm>
#include <functional>
#include <ostream>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/view/text.h"

namespace sluice {
namespace {

using Step = Profile::Step;

constexpr std::size_t kLongestKernel = 48;

struct Cost {
  double seconds = 0;
  double flops = 0;
  double bytes_read = 0;
  double bytes_written = 0;

  void Add(const Step& step, double fraction = 1) {
    seconds += step.seconds * fraction;
    flops += step.flops * fraction;
    bytes_read += step.bytes_read * fraction;
    bytes_written += step.bytes_written * fraction;
  }
  double gigaflops_per_second() const { return seconds > 0 ? flops / seconds / 1e9 : 0; }
};

using Table = std::map<std::string, Cost>;

double Runs(const Profile& profile) {
  return static_cast<double>(std::max<std::int64_t>(profile.runs, 1));
}

void PrintTable(std::string_view heading, const Table& table, double total_seconds, double runs,
                int most_rows, std::ostream& out) {
  if (table.empty()) return;
  std::vector<std::pair<std::string, Cost>> rows(table.begin(), table.end());
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.seconds; });
  const auto shown = static_cast<std::size_t>(std::max(most_rows, 0));
  if (rows.size() > shown + 1) {
    Cost rest;
    for (std::size_t i = shown; i < rows.size(); ++i) {
      const Cost& cost = rows[i].second;
      rest = {rest.seconds + cost.seconds, rest.flops + cost.flops,
              rest.bytes_read + cost.bytes_read, rest.bytes_written + cost.bytes_written};
    }
    rows[shown] = {absl::StrCat("(", rows.size() - shown, " more)"), rest};
    rows.resize(shown + 1);
  }
  out << absl::StrFormat("\n%10s %6s %8s %9s %9s  %s\n", "time", "share", "GFLOP/s", "read",
                         "written", heading);
  for (const auto& [name, cost] : rows) {
    out << absl::StrFormat("%10s %5.1f%% %8.1f %9s %9s  %s\n", view::Duration(cost.seconds / runs),
                           total_seconds > 0 ? 100 * cost.seconds / total_seconds : 0,
                           cost.gigaflops_per_second(), view::Bytes(cost.bytes_read / runs),
                           view::Bytes(cost.bytes_written / runs), view::Printable(name));
  }
}

// The scopes that hold `name`, as far as three deep. Deeper ones would crowd out the others.
std::vector<std::string> ScopesOf(const std::string& name) {
  constexpr std::size_t kDeepest = 3;
  std::vector<std::string> scopes;
  for (std::size_t slash = name.find('/'); slash != std::string::npos && scopes.size() < kDeepest;
       slash = name.find('/', slash + 1)) {
    scopes.push_back(name.substr(0, slash + 1));
  }
  return scopes;
}

std::string NodeNames(const Step& step) {
  return absl::StrJoin(step.nodes, ", ", [](std::string* out, const Profile::Share& share) {
    *out += view::FullName(*share.node);
  });
}

}  // namespace

void PrintProfile(const Profile& profile, std::ostream& out, int rows) {
  Cost total;
  Table kernels;
  Table steps;
  Table nodes;
  Table scopes;
  for (std::size_t i = 0; i < profile.steps.size(); ++i) {
    const Step& step = profile.steps[i];
    if (step.calls == 0) continue;
    total.Add(step);
    kernels[step.kernel.substr(0, step.kernel.find_first_of("+{(["))].Add(step);
    steps[absl::StrCat("#", i, " ", view::Shortened(step.kernel, kLongestKernel), " -> ",
                       view::Shortened(step.writes, kLongestKernel), "  ", view::Title(step))]
        .Add(step);
    for (const auto& [node, fraction] : step.nodes) {
      if (fraction == 0) continue;
      const std::string name = view::FullName(*node);
      nodes[absl::StrCat(name, " (", node->op, ")")].Add(step, fraction);
      for (const std::string& scope : ScopesOf(name)) scopes[scope].Add(step, fraction);
    }
  }
  const double runs = Runs(profile);
  out << view::Summary(profile) << '\n';
  out << absl::StrFormat("The steps of a run take %s at %.1f GFLOP/s, as the mean of %d runs\n",
                         view::Duration(total.seconds / runs), total.gigaflops_per_second(),
                         profile.runs);
  PrintTable("kernel", kernels, total.seconds, runs, rows, out);
  PrintTable("step", steps, total.seconds, runs, rows, out);
  PrintTable("node", nodes, total.seconds, runs, rows, out);
  PrintTable("scope", scopes, total.seconds, runs, rows, out);
}

void PrintPlan(const Profile& profile, std::ostream& out) {
  out << view::Summary(profile) << '\n';
  std::vector<std::size_t> indents;
  for (const Step& step : profile.steps) {
    indents.push_back(step.parent < 0 ? 0 : indents.at(step.parent) + 2);
    out << view::Printable(absl::StrCat(
               std::string(indents.back(), ' '), "#", indents.size() - 1, " ", step.device, " ",
               step.kernel, step.inputs.empty() ? "" : " of #", absl::StrJoin(step.inputs, ", #"),
               step.writes.empty() ? "" : " -> ", step.writes, step.calls == 0 ? " (not run)" : "",
               step.nodes.empty() ? "" : ": ", NodeNames(step)))
        << '\n';
  }
}

void SaveTrace(const Profile& profile, const std::filesystem::path& path) {
  std::vector<std::string> descriptions;
  for (const Step& step : profile.steps) {
    descriptions.push_back(absl::StrFormat(
        R"("name":%s,"cat":%s,"args":{"step":%d,"kernel":%s,"writes":%s})",
        view::JsonString(view::Title(step)), view::JsonString(step.device), descriptions.size(),
        view::JsonString(view::Shortened(step.kernel, kLongestKernel)),
        view::JsonString(view::Shortened(step.writes, kLongestKernel))));
  }
  internal::WriteFile(path, [&](const internal::Sink& sink) {
    sink(R"({"displayTimeUnit":"ns","traceEvents":[)"
         R"({"ph":"M","pid":1,"tid":1,"name":"process_name","args":{"name":"Sluice"}})");
    for (const Profile::Span& span : profile.spans) {
      sink(absl::StrFormat(
          ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":%.3f,\"dur\":%.3f,%s}", span.start * 1e6,
          span.seconds * 1e6,
          span.step < 0 ? std::string_view(R"("name":"run")") : descriptions.at(span.step)));
    }
    sink("]}\n");
  });
}

}  // namespace sluice

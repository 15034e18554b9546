// The `run` and `bench` commands.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/str_format.h"
#include "sluice/graph/formats/npy.h"
#include "sluice/graph/message.h"
#include "sluice/graph/view/draw.h"
#include "sluice/runtime/profiler.h"
#include "sluice/runtime/session.h"
#include "sluice/tools/cli/commands.h"
#include "sluice/tools/cli/feed_value.h"
#include "sluice/tools/cli/loading.h"
#include "sluice/tools/cli/progress.h"

namespace sluice::cli {
namespace {

using Clock = std::chrono::steady_clock;

double MicrosSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// A model that is loaded and initialized, with the call that the flags describe.
class Job {
 public:
  explicit Job(const Flags& flags) : model_(LoadModel(flags)), call_(Prepare(flags)) {}

  const std::vector<std::string>& fetch_names() const { return fetch_names_; }

  // Runs `count` times, and returns the last results.
  std::vector<Tensor> Run(std::int64_t count) const {
    for (; count > 1; --count) call_(feeds_);
    return call_(feeds_);
  }

  // The same, for runs that are not timed.
  std::vector<Tensor> RunShowing(const char* activity, std::int64_t count) const {
    Progress progress(activity, count);
    for (std::int64_t done = 1; done < count; ++done) {
      call_(feeds_);
      progress.Set(done);
    }
    return call_(feeds_);
  }

  Profile Profiled(std::int64_t count) const {
    const Progress progress("profiling");
    return ProfileRuns(model_.graph(), [&] { Run(count); });
  }

  double MicrosPerRun(std::int64_t count) const {
    const Clock::time_point start = Clock::now();
    Run(count);
    return MicrosSince(start) / static_cast<double>(count);
  }

 private:
  PreparedCall Prepare(const Flags& flags) {
    const SignatureDef named = ChosenSignature(model_, flags);
    Signature signature{.targets = {flags.targets.begin(), flags.targets.end()}};
    fetch_names_ = FetchNames(named, flags);
    for (const std::string& name : fetch_names_)
      signature.fetches.emplace_back(TensorName(named.outputs, name));
    std::set<std::string> fed;
    for (const std::string& feed : flags.feeds) {
      const std::string name = feed.substr(0, feed.find('='));
      try {
        const Output tensor = model_.graph()[TensorName(named.inputs, name)];
        fed.insert(tensor.name());
        signature.feeds.emplace_back(tensor);
        feeds_.push_back(FeedValue(feed.substr(name.size() + 1), tensor.dtype()));
      } catch (const Error& error) {
        throw internal::Failure(error.code(), "--feed ", name, ": ", error.what());
      }
    }
    for (const auto& [key, input] : named.inputs) {
      if (!input.fallback || fed.contains(input.name)) continue;
      signature.feeds.emplace_back(input.name);
      feeds_.push_back(*input.fallback);
    }
    return model_.session().Prepare(signature);
  }

  Model model_;
  std::vector<std::string> fetch_names_;
  std::vector<Tensor> feeds_;
  PreparedCall call_;
};

void SaveResults(const std::vector<Tensor>& results, const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw internal::Failure(ErrorCode::kFailedPrecondition, "cannot create the folder '",
                            folder.string(), "': ", error.message());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    SaveNpy(results[i], folder / (std::to_string(i) + ".npy"));
  }
}

}  // namespace

Profile ProfileModel(const Flags& flags) {
  const Job job(flags);
  job.RunShowing("compiling", 1);
  return job.Profiled(flags.steps);
}

void Run(const Flags& flags, std::ostream& out) {
  const Job job(flags);
  const std::vector<Tensor> results = job.RunShowing("running", flags.steps);
  if (!flags.out.empty()) {
    SaveResults(results, flags.out);
    return;
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    out << job.fetch_names()[i] << (results[i].shape().rank() > 1 ? " =\n" : " = ") << results[i]
        << '\n';
  }
}

// Samples in the way that tools/bench/c_api_timer.cc does, so that the figures can be compared.
void Bench(const Flags& flags, std::ostream& out) {
  constexpr std::size_t kFewestSamples = 5;
  constexpr double kMicrosPerSample = 1000;
  constexpr double kClockResolution = 1e-3;
  constexpr double kMostProfiledRuns = 200;

  const Clock::time_point start = Clock::now();
  const Job job(flags);
  job.RunShowing("compiling", 1);
  const double first_result = MicrosSince(start);
  job.RunShowing("warming up", std::max<std::int64_t>(flags.steps, 3));
  const double estimate = std::max(job.MicrosPerRun(2), kClockResolution);
  const auto batch = static_cast<std::int64_t>(std::max(kMicrosPerSample / estimate, 1.0));

  std::vector<double> samples;
  WithProgress("timing", [&] {
    const Clock::time_point begin = Clock::now();
    while (samples.size() < kFewestSamples || MicrosSince(begin) < flags.seconds * 1e6) {
      samples.push_back(job.MicrosPerRun(batch));
    }
  });
  std::ranges::sort(samples);
  const double median = samples[samples.size() / 2];

  if (!flags.out.empty()) SaveResults(job.Run(1), flags.out);
  if (flags.profile || !flags.trace.empty() || !flags.drawing.empty()) {
    // Apart from the timed runs, which it would slow down.
    const double runs = std::clamp(flags.seconds * 1e6 / median, 1.0, kMostProfiledRuns);
    const Profile profile = job.Profiled(static_cast<std::int64_t>(runs));
    if (!flags.trace.empty()) SaveTrace(profile, flags.trace);
    if (!flags.drawing.empty()) {
      Draw(profile.graph, flags.drawing, {.title = TitleOf(flags), .profile = &profile});
    }
    if (flags.profile && !flags.json) {
      PrintProfile(profile, out);
      out << '\n';
    }
  }
  if (!flags.json) {
    out << absl::StrFormat("%d samples of %d runs; a run takes from %.3f to %.3f us\n",
                           samples.size(), batch, samples.front(), samples.back());
  }
  out << absl::StrFormat("{\"median_us\": %.3f, \"first_result_us\": %.0f}\n", median,
                         first_result);
}

}  // namespace sluice::cli

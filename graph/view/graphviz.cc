#include "sluice/graph/view/graphviz.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "sluice/graph/formats/file.h"
#include "sluice/graph/message.h"
#include "sluice/graph/view/text.h"

namespace sluice::view {
namespace {

using internal::Failure;

constexpr std::size_t kMostShapes = 2000;
constexpr std::size_t kMostEdges = 4000;
constexpr rlim_t kMostSeconds = 60;
constexpr std::string_view kAdvice = "; give a smaller depth or a focus, or draw it as .html";

// A file with no name, for one of the program's standard streams. Unlike a pipe it cannot block.
class Stream {
 public:
  explicit Stream(std::string_view bytes = "") {
    if (file_ == nullptr ||
        std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0 || std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw internal::SystemError(errno);
    }
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string Read() const {
    std::string bytes(lseek(descriptor(), 0, SEEK_END), '\0');
    if (pread(descriptor(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
      throw internal::SystemError(errno);
    }
    return bytes;
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
};

}  // namespace

std::string RenderSvg(const Dot& dot) {
  if (dot.shapes > kMostShapes || dot.edges > kMostEdges) {
    throw Failure(ErrorCode::kResourceExhausted, "an SVG can have ", kMostShapes, " shapes and ",
                  kMostEdges, " edges, but this has ", dot.shapes, " and ", dot.edges, kAdvice);
  }
  const std::array streams = {Stream(dot.text), Stream(), Stream()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&] { posix_spawn_file_actions_destroy(&actions); };
  for (int i = 0; i < std::ssize(streams); ++i) {
    posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  }
  std::array<std::string, 2> words = {"dot", "-Tsvg"};
  const std::array<char*, 3> argv = {words[0].data(), words[1].data(), nullptr};
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ)) {
    const Error cause = internal::SystemError(error);
    throw Failure(cause.code(), "an SVG needs Graphviz's `dot` program: ", cause.what(),
                  "; install Graphviz, or draw it as .html");
  }
  const rlimit limit{kMostSeconds, kMostSeconds};
  prlimit(child, RLIMIT_CPU, &limit, nullptr);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    throw Failure(ErrorCode::kResourceExhausted, "Graphviz needs more than ", kMostSeconds,
                  " seconds or ran out of memory", kAdvice);
  }
  if (status != 0) {
    throw Failure(ErrorCode::kInternal, "Graphviz failed: ",
                  Shortened(absl::StripAsciiWhitespace(streams[2].Read()), 200), kAdvice);
  }
  return streams[1].Read();
}

}  // namespace sluice::view

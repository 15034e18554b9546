// An NVRTC whose "cubin" is a shared library for the host. It first has the real NVRTC compile the
// same text for sm_80 and sm_90, unless STAND_IN_NVRTC is 0. With STAND_IN_OPTIMIZE=1, kernels take
// longer to compile and run faster.

#include <dlfcn.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/tests/runtime/cuda/stand_in/machine.h"
#include "sluice/tests/support/scratch_folder.h"

namespace stand_in {

// The build defines these: the text of entry.h and host.cuh, and the path of its own compiler.
extern const char* const kHostPrelude;
extern const char* const kCompiler;

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct _nvrtcProgram {
  std::string source;
  std::string library;
};

namespace {

using stand_in::Require;

constexpr std::array kArchitectures = {80, 90};

// The function of this name in the real library, which lies beside the compiler.
#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RealNvrtc(), #name))

void* RealNvrtc() {
  const auto path =
      std::filesystem::path(stand_in::kCompiler).parent_path() / "../lib/libnvrtc.so.13";
  static void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  Require(library != nullptr, "the real NVRTC cannot be opened");
  return library;
}

void CompileForGpu(const std::string& source, std::vector<const char*> options, int architecture) {
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  const auto given = std::ranges::find_if(options, [](std::string_view option) {
    return option.starts_with("--gpu-architecture=sm_");
  });
  Require(given != options.end(), "there is no cubin without a real architecture");
  *given = target.c_str();
  nvrtcProgram program = nullptr;
  REAL(nvrtcCreateProgram)(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  const nvrtcResult status =
      REAL(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  std::size_t size = 0;
  REAL(nvrtcGetProgramLogSize)(program, &size);
  std::string log(size, '\0');
  REAL(nvrtcGetProgramLog)(program, log.data());
  REAL(nvrtcDestroyProgram)(&program);
  Require(status == NVRTC_SUCCESS, log);
  ++stand_in::Counter("compilations for sm_" + std::to_string(architecture));
}

// Each kernel gets an Entry, under its name and "_entry".
std::string Entries(const std::string& source) {
  constexpr std::string_view kBefore = "__launch_bounds__(kBlock) ";
  std::string entries = "namespace sluice {\n";
  for (auto at = source.find(kBefore); at != std::string::npos; at = source.find(kBefore, at)) {
    at += kBefore.size();
    const std::string name = source.substr(at, source.find('(', at) - at);
    entries +=
        "extern \"C\" const ::Entry " + name + "_entry = EntryOf<" + name + ">(" + name + ");\n";
    ++stand_in::Counter("kernels");
  }
  return entries + "}\n";
}

std::string CompileForHost(const std::string& source) {
  const sluice::testing::ScratchFolder folder;
  const std::string input = folder / "kernels.cc";
  const std::string output = folder / "kernels.so";
  std::ofstream(input) << stand_in::kHostPrelude << source << Entries(source);
  const char* const level = stand_in::Setting("OPTIMIZE", 0) != 0 ? "-O2" : "-O0";
  // A GPU faults on a misaligned load, which the host would allow.
  const std::vector<const char*> command = {stand_in::kCompiler,
                                            "-std=c++20",
                                            level,
                                            "-shared",
                                            "-fPIC",
                                            "-nostdlib",
                                            "-pipe",
                                            "-fno-exceptions",
                                            "-fno-strict-aliasing",
                                            "-fvisibility-inlines-hidden",
                                            "-Wl,-Bsymbolic",
                                            "-fsanitize=alignment",
                                            "-fsanitize-trap=all",
                                            input.c_str(),
                                            "-lgcc",
                                            "-o",
                                            output.c_str(),
                                            nullptr};
  pid_t child = 0;
  int status = 0;
  Require(posix_spawn(&child, command[0], nullptr, nullptr, const_cast<char**>(command.data()),
                      environ) == 0 &&
              waitpid(child, &status, 0) == child && status == 0,
          "the kernels do not compile for the host");
  return (std::ostringstream() << std::ifstream(output, std::ios::binary).rdbuf()).str();
}

}  // namespace

// No real version, so that no cache takes these libraries for cubins.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 0;
  *minor = static_cast<int>(stand_in::Setting("OPTIMIZE", 0));
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult /*result*/) { return "the stand-in refuses"; }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int headers, const char* const* /*texts*/,
                               const char* const* /*names*/) {
  if (headers != 0) return NVRTC_ERROR_INVALID_INPUT;
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  const bool compiles = stand_in::Serve(__func__, [&] {
    Require(std::count(options, options + count, std::string_view("--fmad=false")) == 1,
            "the host cannot show what fused multiplies and adds would do");
    Require(stand_in::Setting("BROKEN", 0) == 0, "it was told to fail");
    for (const int architecture : kArchitectures) {
      if (stand_in::Setting("NVRTC", 1) == 0) break;
      CompileForGpu(program->source, {options, options + count}, architecture);
    }
    program->library = CompileForHost(program->source);
  });
  return compiles ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, std::size_t* size) {
  *size = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* log) {
  *log = '\0';
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  *size = program->library.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::ranges::copy(program->library, cubin);
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

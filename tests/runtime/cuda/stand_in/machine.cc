#include "sluice/tests/runtime/cuda/stand_in/machine.h"

#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

namespace stand_in {
namespace {

// With this bit set, an address is not canonical on x86-64, and using it ends the process.
constexpr std::uint64_t kOnGpu = std::uint64_t{1} << 62U;
constexpr std::size_t kPage = 4096;
constexpr std::size_t kAlignment = 256;

struct Block {
  int device;
  std::size_t bytes;
  std::byte* pages;
  std::size_t page_bytes;
};

struct State {
  std::recursive_mutex mutex;
  std::map<std::string, std::int64_t> counters;
  std::map<CUdeviceptr, Block> blocks;
};

// Never destroyed, since the driver is called from the destructors of static objects.
State& TheState() {
  static auto* const state = new State;
  return *state;
}

std::size_t RoundUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

void Require(bool condition, std::string_view message) {
  if (!condition) throw Fault{std::string(message)};
}

std::int64_t Setting(const char* name, std::int64_t fallback) {
  const char* const value = std::getenv((std::string("STAND_IN_") + name).c_str());
  return value != nullptr ? std::strtoll(value, nullptr, 10) : fallback;
}

std::int64_t& Counter(const std::string& name) { return TheState().counters[name]; }

bool Serve(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(TheState().mutex);
  ++Counter(name);
  try {
    body();
    return true;
  } catch (const Fault& fault) {
    std::fprintf(stderr, "stand-in: %s: %s\n", name, fault.message.c_str());
    ++Counter("faults");
    return false;
  }
}

std::vector<CUcontext>& Contexts() {
  thread_local std::vector<CUcontext> contexts;
  return contexts;
}

int CurrentDevice() {
  Require(!Contexts().empty(), "no context is current");
  return Contexts().back()->device;
}

bool& IsCapturing() {
  thread_local bool is_capturing = false;
  return is_capturing;
}

void RequireNoCapture() { Require(!IsCapturing(), "it is not allowed during capture"); }

std::int64_t TotalBytes() { return Setting("MEMORY", 8LL << 30U); }

CUdeviceptr Allocate(std::size_t bytes) {
  if (Counter("bytes") + static_cast<std::int64_t>(bytes) > TotalBytes()) return 0;
  const std::size_t page_bytes = RoundUp(bytes, kPage);
  auto* const mapping = static_cast<std::byte*>(
      mmap(nullptr, page_bytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping == MAP_FAILED) return 0;
  std::byte* const pages = mapping + kPage;
  mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
  std::memset(pages, 0xFF, page_bytes);
  const auto start = reinterpret_cast<CUdeviceptr>(pages + page_bytes - RoundUp(bytes, kAlignment));
  TheState().blocks[start | kOnGpu] = {CurrentDevice(), bytes, pages, page_bytes};
  Counter("bytes") += static_cast<std::int64_t>(bytes);
  return start | kOnGpu;
}

void Free(CUdeviceptr address) {
  const auto entry = TheState().blocks.extract(address);
  Require(!entry.empty(), "it frees what is not allocated");
  const Block& block = entry.mapped();
  Counter("bytes") -= static_cast<std::int64_t>(block.bytes);
  // The addresses stay taken, so that a later use of them is found out.
  Require(mmap(block.pages, block.page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0) != MAP_FAILED,
          "the host cannot release the block");
}

void* Resolve(int device, const void* address, std::size_t bytes) {
  const auto number = reinterpret_cast<CUdeviceptr>(address);
  Require((number & kOnGpu) != 0, "a host address is used as one on the GPU");
  auto after = TheState().blocks.upper_bound(number);
  Require(after != TheState().blocks.begin(), "memory is used after it was freed");
  const auto& [start, block] = *--after;
  Require(number <= start + block.bytes, "memory is used after it was freed");
  Require(number + bytes <= start + block.bytes, "it overruns a block");
  Require(block.device == device, "it uses the memory of another GPU");
  return reinterpret_cast<void*>(number & ~kOnGpu);  // NOLINT(performance-no-int-to-ptr)
}

CUstream_st& StreamOf(CUstream handle) {
  thread_local std::array<CUstream_st, kGpus> per_thread = {{{0}, {1}}};
  Require(handle != nullptr && handle != CU_STREAM_LEGACY, "it uses the legacy stream");
  CUstream_st& stream = handle == CU_STREAM_PER_THREAD ? per_thread[CurrentDevice()] : *handle;
  Require(stream.device == CurrentDevice(), "the stream belongs to another context");
  return stream;
}

void Queue(CUstream handle, std::function<void()> work) {
  CUstream_st& stream = StreamOf(handle);
  (stream.capture != nullptr ? *stream.capture : stream.queued).work.push_back(std::move(work));
}

float RoundToTf32(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU);
}

}  // namespace stand_in

extern "C" std::int64_t StandInCounter(const char* name) {
  std::int64_t value = 0;
  stand_in::Serve(__func__, [&] { value = stand_in::Counter(name); });
  return value;
}

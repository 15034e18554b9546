#include "sluice/runtime/cpu/loop/chain_code.h"

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>
#include <vector>

#include "sluice/graph/message.h"
#include "sluice/runtime/cpu/loop/chain_registers.h"
#include "sluice/runtime/cpu/loop/vector_assembler.h"
#include "sluice/runtime/cpu/loop/vector_steps.h"

namespace sluice::cpu {
namespace {

// Vector registers 0 to 2 take arguments from memory, and 3 is the assembler's.
constexpr int kFirstGroupRegister = 4;
// No link takes more code for one vector, with its arguments, a spill and a store.
constexpr std::size_t kMostBytesPerLink = 320;

// Writes a ChainFunction. A line is covered by blocks of several vectors, whose instructions are
// interleaved so that none waits for the one before, then by single vectors, and then by the rest.
class Generator final : public VectorAssembler {
 public:
  Generator(const Chain& chain, int vector_bytes)
      : VectorAssembler(4096 + (chain.links.size() * 6 * kMostBytesPerLink), vector_bytes,
                        chain.width),
        block_(has_masks() ? 4 : 2),
        homes_(AllocateRegisters(chain, ((has_masks() ? 32 : 16) - kFirstGroupRegister) / block_)) {
    for (const Link& link : chain.links) {
      constants_.push_back(getCurr());
      if (link.code == Link::kConstant) dq(link.immediate);
    }
    align(64);
    function = getCurr<ChainFunction>();
    WriteFunction(chain);
    setProtectModeRE();
  }

  ChainFunction function;

 private:
  void WriteFunction(const Chain& chain) {
    const std::array spare = {r11, rbx, r12, r13, r14, r15};
    for (int port = 0; port < std::ssize(chain.ports) && pinned_.size() < spare.size(); ++port) {
      if (!chain.ports[port].repeats) pinned_.emplace(port, spare[pinned_.size()]);
    }
    push(rbp);
    mov(rbp, rsp);
    for (const auto& [port, reg] : pinned_) push(reg);
    sub(rsp, homes_.slots * block_ * vector_bytes());
    and_(rsp, -64);
    mov(lines_, rdx);
    mov(count_, rcx);
    xor_(line_, line_);
    for (const auto& [port, reg] : pinned_) FindFirstLine(reg, chain, port);
    if (has_masks()) {
      and_(ecx, lanes() - 1);
      mov(eax, -1);
      bzhi(eax, eax, ecx);
      kmovw(k2, eax);
    }

    Xbyak::Label next_line;
    L(next_line);
    xor_(lane_, lane_);
    WriteLoop(chain, block_, Amount::kWhole);
    WriteLoop(chain, 1, Amount::kWhole);
    WriteLoop(chain, 1, Amount::kPart);
    for (const auto& [port, reg] : pinned_) {
      if (chain.ports[port].by_line) add(reg, Field(port, offsetof(cpu::Operand, line_stride)));
    }
    inc(line_);
    cmp(line_, lines_);
    jl(next_line, T_NEAR);

    lea(rsp, ptr[rbp - (8 * pinned_.size())]);
    for (const auto& pin : pinned_ | std::views::reverse) pop(pin.second);
    pop(rbp);
    vzeroupper();
    ret();
  }

  void WriteLoop(const Chain& chain, int vectors, Amount amount) {
    const bool is_part = amount == Amount::kPart;
    const int step = is_part && !has_masks() ? 1 : vectors * lanes();
    Xbyak::Label again;
    Xbyak::Label done;
    const auto compare = [&] {
      lea(rax, ptr[lane_ + (is_part ? 1 : step)]);
      cmp(rax, count_);
    };
    compare();
    jg(done, T_NEAR);
    L(again);
    for (int i = 0; i < std::ssize(chain.links); ++i) {
      if (homes_.values[i].group >= 0) WriteLink(chain, i, vectors, amount);
    }
    add(lane_, step);
    compare();
    jle(again, T_NEAR);
    L(done);
  }

  void WriteLink(const Chain& chain, int number, int vectors, Amount amount) {
    const Link& link = chain.links[number];
    const Homes::Home& home = homes_.values[number];
    for (int i = 0; home.evicts >= 0 && i < vectors; ++i) {
      vmovaps(Slot(home.evicts, i), InGroup(number, i));
    }
    for (int i = 0; i < vectors; ++i) {
      std::array<Vector, 3> arguments;
      for (int j = 0; j < 3 && link.args[j] >= 0; ++j) {
        const bool is_twice = j > 0 && link.args[j] == link.args[0];
        arguments[j] =
            is_twice ? arguments[0] : Fetch(chain, link.args[j], number, i, Register(j), amount);
      }
      Compute(link, InGroup(number, i), arguments);
    }
    for (int i = 0; link.store >= 0 && i < vectors; ++i) {
      Store(Place(chain, link.store, i), InGroup(number, i), chain.ports[link.store].dtype, amount);
    }
  }

  // The register with vector `i` of `value`, for the link `user`. What is the same in all vectors
  // stays in `spare` from the first on.
  Vector Fetch(const Chain& chain, int value, int user, int i, const Vector& spare, Amount amount) {
    const Link& link = chain.links[value];
    const Homes::Home& home = homes_.values[value];
    const int port = static_cast<int>(link.immediate);
    if (home.group >= 0) {
      if (home.spilled_at < 0 || home.spilled_at > user) return InGroup(value, i);
      vmovaps(spare, Slot(value, i));
    } else if (link.code == Link::kConstant) {
      if (i == 0) Broadcast(spare, ptr[rip + constants_[value]]);
    } else if (!chain.ports[port].repeats) {
      Load(spare, Place(chain, port, i), chain.ports[port].dtype, amount);
    } else if (i == 0) {
      Repeat(spare, Line(chain, port), chain.ports[port].dtype);
    }
    return spare;
  }

  Vector InGroup(int value, int i) const {
    return Register(kFirstGroupRegister + (homes_.values[value].group * block_) + i);
  }

  Xbyak::Address Slot(int value, int i) const {
    return ptr[rsp + (((homes_.values[value].slot * block_) + i) * vector_bytes())];
  }

  Xbyak::Address Field(int port, std::size_t offset) const {
    return qword[ports_ + ((port * sizeof(cpu::Operand)) + offset)];
  }

  void FindFirstLine(const Xbyak::Reg64& reg, const Chain& chain, int port) {
    mov(reg, ptr[bases_ + (8 * chain.ports[port].base)]);
    add(reg, Field(port, offsetof(cpu::Operand, offset)));
  }

  // A register with the start of the port's current line.
  Xbyak::Reg64 Line(const Chain& chain, int port) {
    if (const auto pin = pinned_.find(port); pin != pinned_.end()) return pin->second;
    FindFirstLine(rax, chain, port);
    if (chain.ports[port].by_line) {
      mov(rdx, Field(port, offsetof(cpu::Operand, line_stride)));
      imul(rdx, line_);
      add(rax, rdx);
    }
    return rax;
  }

  Xbyak::RegExp Place(const Chain& chain, int port, int i) {
    const auto size = static_cast<int>(SizeOf(chain.ports[port].dtype));
    return Line(chain, port) + (lane_ * size) + (i * lanes() * size);
  }

  const Xbyak::Reg64 ports_ = rdi;
  const Xbyak::Reg64 bases_ = rsi;
  const Xbyak::Reg64 lane_ = rcx;
  const Xbyak::Reg64 lines_ = r8;
  const Xbyak::Reg64 count_ = r9;
  const Xbyak::Reg64 line_ = r10;
  // The vectors in a block.
  int block_;
  Homes homes_;
  // By link.
  std::vector<const void*> constants_;
  // The ports whose current line has a register of its own.
  std::map<int, Xbyak::Reg64> pinned_;
};

}  // namespace

bool CanRunChains() {
  static const bool is_allowed = [] {
    try {
      const Generator probe({.width = 4}, 32);
      return true;
    } catch (const Xbyak::Error&) {
      return false;
    }
  }();
  return is_allowed && VectorBytes() >= 32;
}

std::shared_ptr<const ChainFunction> CompileChain(const Chain& chain) {
  constexpr std::size_t kMostRemembered = 1024;
  struct Cache {
    std::mutex mutex;
    std::map<std::pair<int, Chain>, std::shared_ptr<const ChainFunction>> functions;
  };
  // Never destroyed, so that a static Session can still use it at exit.
  static auto* const cache = new Cache;

  const std::scoped_lock lock(cache->mutex);
  if (cache->functions.size() > kMostRemembered) cache->functions.clear();
  auto& function = cache->functions[{VectorBytes(), chain}];
  try {
    if (!function) {
      const auto generator = std::make_shared<const Generator>(chain, VectorBytes());
      function = {generator, &generator->function};
    }
  } catch (const Xbyak::Error& error) {
    throw internal::Failure(ErrorCode::kResourceExhausted, "cannot generate code: ", error.what());
  }
  return function;
}

}  // namespace sluice::cpu

#include "sluice/runtime/cpu/loop/chain_registers.h"

#include <algorithm>
#include <vector>

namespace sluice::cpu {

Homes AllocateRegisters(const Chain& chain, int groups) {
  const int count = static_cast<int>(chain.links.size());
  std::vector<int> last_uses(count, -1);
  for (int i = 0; i < count; ++i) {
    for (const int argument : chain.links[i].args) {
      if (argument >= 0) last_uses[argument] = i;
    }
  }

  Homes homes{std::vector<Homes::Home>(count)};
  // The value that each group and each slot had last.
  std::vector<int> in_groups(groups, -1);
  std::vector<int> in_slots;
  for (int i = 0; i < count; ++i) {
    const Link& link = chain.links[i];
    if (link.code == Link::kLoad || link.code == Link::kConstant) continue;
    const auto needed_until = [&](int value) { return value < 0 ? -1 : last_uses[value]; };

    // Working in place saves a move, and otherwise any free group will do.
    auto group =
        std::ranges::find_if(in_groups, [&](int value) { return needed_until(value) == i; });
    if (group == in_groups.end()) group = std::ranges::min_element(in_groups, {}, needed_until);
    if (needed_until(*group) > i) {
      group = std::ranges::max_element(in_groups, {}, [&](int value) {
        return std::ranges::count(link.args, value) > 0 ? -1 : last_uses[value];
      });
      auto slot = std::ranges::find_if(in_slots, [&](int value) { return last_uses[value] < i; });
      if (slot == in_slots.end()) slot = in_slots.emplace(slot);
      *slot = homes.values[i].evicts = *group;
      homes.values[*group].spilled_at = i;
      homes.values[*group].slot = static_cast<int>(slot - in_slots.begin());
    }
    *group = i;
    homes.values[i].group = static_cast<int>(group - in_groups.begin());
  }
  homes.slots = static_cast<int>(in_slots.size());
  return homes;
}

}  // namespace sluice::cpu

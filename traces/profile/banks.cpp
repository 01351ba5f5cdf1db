// Walks the code with a reuse cache, and counts the reads that are left for each bank.
#include "traces/profile/banks.h"

#include <algorithm>

namespace ptxemu::traces {
namespace {

// Models the reuse cache. Code without reuse flags is taken to have every flag that can help.
class ReuseCacheState {
 public:
  ReuseCacheState(const BankLayout& layout, ReuseCache kind) : layout_(layout), kind_(kind) {}

  bool has(const RegisterAccess& read) const {
    return std::ranges::any_of(kept_, [&](const Kept& kept) { return kept.slot == read.slot && kept.reg == read.reg; });
  }

  void clear() { kept_.clear(); }

  void update(const InstructionOperands& operands) {
    if (kind_ == ReuseCache::none) return;
    const std::vector<RegisterAccess>& accesses = operands.accesses;
    for (const RegisterAccess& access : accesses) {
      if (!access.is_write) std::erase_if(kept_, [&](const Kept& kept) { return displaces(access, kept); });
    }
    for (const RegisterAccess& access : accesses) {
      if (access.is_write) {
        std::erase_if(kept_, [&](const Kept& kept) { return kept.reg == access.reg; });
      } else if (access.slot < reuse_slots && (access.is_reused || !operands.has_reuse_flags)) {
        kept_.push_back({access.slot, access.reg});
      }
    }
  }

 private:
  struct Kept {
    std::uint32_t slot = 0;
    std::uint32_t reg = 0;
  };

  bool displaces(const RegisterAccess& read, const Kept& kept) const {
    return kept.slot == read.slot &&
           (kind_ == ReuseCache::per_slot || layout_.bank_of(0, kept.reg) == layout_.bank_of(0, read.reg));
  }

  BankLayout layout_;
  ReuseCache kind_;
  std::vector<Kept> kept_;
};

std::uint32_t extra_cycles(std::span<const std::uint32_t> banks_read, const BankLayout& layout) {
  std::ptrdiff_t busiest = 1;
  for (const std::uint32_t bank : banks_read) busiest = std::max(busiest, std::ranges::count(banks_read, bank));
  return static_cast<std::uint32_t>(busiest - 1) / layout.reads_per_bank;
}

}  // namespace

std::vector<Conflicts> conflicts_of(std::span<const InstructionOperands> instructions, const BankLayout& layout,
                                    ReuseCache reuse) {
  std::vector<Conflicts> conflicts;
  ReuseCacheState kept(layout, reuse);
  for (const InstructionOperands& operands : instructions) {
    if (operands.clears_reuse_cache) kept.clear();
    std::vector<std::uint32_t> all;
    std::vector<std::uint32_t> missed;
    for (const RegisterAccess& access : operands.accesses) {
      if (access.is_write) continue;
      all.push_back(layout.bank_of(0, access.reg));
      if (!kept.has(access)) missed.push_back(all.back());
    }
    conflicts.push_back({.with_reuse = extra_cycles(missed, layout),
                         .without_reuse = extra_cycles(all, layout),
                         .reuse_hits = static_cast<std::uint32_t>(all.size() - missed.size())});
    kept.update(operands);
  }
  return conflicts;
}

std::vector<BankUse> designs_to_report(const RegisterFileModel& model) {
  std::vector<BankUse> designs{{.design = "custom", .layout = model.layout, .reuse = model.reuse}};
  for (const KnownDesign& known : known_designs()) {
    if (known.layout == model.layout && known.reuse == model.reuse) {
      designs.front().design = known.name;
    } else {
      designs.push_back({.design = std::string(known.name), .layout = known.layout, .reuse = known.reuse});
    }
  }
  return designs;
}

}  // namespace ptxemu::traces

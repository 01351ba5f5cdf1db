// Fitting aligned values into a register file.
#include "allocator/analysis/used_registers.h"

#include <algorithm>

#include "allocator/analysis/liveness.h"

namespace ptxemu::allocator {
namespace {

// Taking the highest free register, widest value first, leaves at most one hole of each width. So values whose widths
// add up to no more than the free registers always find aligned ones.
void stack_from_top(const ir::Function& function, UsedRegisters& used, std::vector<ValueRef*> refs) {
  std::ranges::stable_sort(refs, std::greater{}, [&](const ValueRef* ref) { return function.width(ref->value); });
  for (ValueRef* ref : refs) {
    ref->reg = used.highest_free(function.width(ref->value)).value();
    used.take(ref->reg, function.width(ref->value));
  }
}

}  // namespace

std::uint32_t UsedRegisters::taken_in(RegisterNumber reg, std::uint32_t width) const {
  std::uint32_t count = 0;
  for (RegisterNumber word = reg; word < reg + width; ++word) count += taken_[word] ? 1 : 0;
  return count;
}

void UsedRegisters::mark(RegisterNumber reg, std::uint32_t width, bool taken) {
  for (RegisterNumber word = reg; word < reg + width; ++word) taken_[word] = taken;
}

std::optional<RegisterNumber> UsedRegisters::lowest_free(std::uint32_t width, RegisterNumber floor) const {
  for (auto reg = static_cast<RegisterNumber>(isa::round_up(floor, width)); reg < limit_; reg += width) {
    if (is_free(reg, width)) return reg;
  }
  return std::nullopt;
}

std::optional<RegisterNumber> UsedRegisters::highest_free(std::uint32_t width) const {
  for (RegisterNumber end = limit_ / width * width; end > 0; end -= width) {
    if (is_free(end - width, width)) return end - width;
  }
  return std::nullopt;
}

void pack_operation(const ir::Function& function, File file, const UsedRegisters& initial, Op& op,
                    std::vector<ValueRef>& through) {
  std::vector<ValueRef*> outliving;
  std::vector<ValueRef*> tied;
  std::vector<ValueRef*> dying;
  std::vector<ValueRef*> results;
  std::vector<std::pair<ValueRef*, const ValueRef*>> same_register;
  outliving.reserve(through.size());
  for (ValueRef& ref : through) outliving.push_back(&ref);
  for (ValueRef& use : op.uses) {
    if (function.file(use.value) != file) continue;
    const auto outlives = std::ranges::find(through, use.value, &ValueRef::value);
    const ValueRef& first =
        outlives != through.end() ? *outlives : *std::ranges::find(op.uses, use.value, &ValueRef::value);
    if (&first != &use) {
      same_register.emplace_back(&use, &first);
    } else {
      (use.tied ? tied : dying).push_back(&use);
    }
  }
  for (ValueRef& def : op.defs) {
    if (function.file(def.value) != file) continue;
    if (def.tied) {
      same_register.emplace_back(&def, &op.use_named(def.name));
    } else {
      results.push_back(&def);
    }
  }

  UsedRegisters before = initial;
  stack_from_top(function, before, outliving);
  stack_from_top(function, before, tied);
  UsedRegisters after = before;
  stack_from_top(function, before, dying);
  stack_from_top(function, after, results);
  for (const auto& [ref, as] : same_register) ref->reg = as->reg;
}

std::uint32_t operand_width(const ir::Function& function, const Op& op, File file) {
  const OpPressure demand = pressure_at(function, op, ValueSet(function), file);
  return std::max(demand.reading, demand.writing);
}

}  // namespace ptxemu::allocator

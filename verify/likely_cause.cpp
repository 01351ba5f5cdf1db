#include "verify/likely_cause.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <utility>

#include "emulator/machine/lanes.h"
#include "isa/allocated_form.h"
#include "verify/closeness.h"

namespace ptxemu::verify {
namespace {

using workload::Differences;

// No padding is longer than this, less one.
constexpr std::uint64_t widest_member = 16;

// Notes which bytes of one array are written.
class WrittenBytes : public emulator::Observer {
 public:
  explicit WrittenBytes(const workload::NamedArray& array)
      : start_(array.address), written_(array.contents.bytes.size()) {}

  emulator::Interests interests() const override { return {.instructions = false, .accesses = true}; }

  void on_access(const emulator::WarpEvent&, const emulator::AccessEvent& access) override {
    if (access.space != isa::Space::global || access.access == emulator::Access::load) return;
    for (const std::uint32_t lane : emulator::SetBits(access.mask)) {
      const std::uint64_t offset = access.addresses[lane] - start_;
      if (offset < written_.size() && access.size <= written_.size() - offset) written_.set(offset, access.size, true);
    }
  }

  // Whether the byte is one of a few that the run skips between those that it writes.
  bool is_in_gap(std::uint64_t offset) const {
    if (written_[offset]) return false;
    for (std::uint64_t before = offset - offset % widest_member; before < offset; ++before) {
      if (written_[before]) return true;
    }
    return false;
  }
  bool is_written_after(std::uint64_t offset) const { return written_.find_next(offset) < written_.size(); }

 private:
  std::uint64_t start_;
  boost::dynamic_bitset<> written_;
};

bool are_all_rounding(Differences differences) {
  differences.excuse([](std::size_t, const Differences::Array& array) { return RoundingTest(array); });
  return differences.empty();
}

bool are_in_padding(Sides& sides, const Differences::Array& array) {
  WrittenBytes written(array.reference);
  sides.run_original({}, {{&written}});
  const std::span<const std::byte> want = array.reference.contents.bytes;
  for (std::uint64_t offset = 0; offset < want.size(); ++offset) {
    if (want[offset] != array.other[offset] && !written.is_in_gap(offset)) return false;
  }
  // Otherwise it is more likely to be an overrun.
  return written.is_written_after(std::ranges::mismatch(want, array.other).in1 - want.begin());
}

// Whether the module has fused products, and unfused ones.
std::pair<bool, bool> products_in(const isa::Module& module) {
  std::pair<bool, bool> found;
  for (const isa::Function& function : module.functions) {
    for (const isa::Instruction& instruction : function.body) {
      if (instruction.operands.empty() || !isa::float_in(instruction.operands.front().type)) continue;
      found.first |= is_one_of(instruction.opcode, {isa::Opcode::fma, isa::Opcode::mad});
      found.second |= instruction.opcode == isa::Opcode::mul;
    }
  }
  return found;
}

}  // namespace

void add_likely_cause(support::Diagnostic& diagnostic, Sides& sides, const Run& rewrite,
                      const Differences& differences) {
  if (differences.arrays().empty() || isa::has_allocated_code(rewrite.runnable().module)) return;
  const Differences::Array& first = differences.arrays().begin()->second;
  if (are_all_rounding(differences) && differences.first("").element->most_ulps.value_or(0) != 0) {
    const auto [fused_before, unfused_before] = products_in(sides.as_written().runnable().module);
    const auto [fused_after, unfused_after] = products_in(rewrite.runnable().module);
    const bool fusion =
        (fused_before || fused_after) && (fused_before != fused_after || unfused_before != unfused_after);
    diagnostic.message += fusion ? "; the likely cause is the fusion of a mul and an add on one side only"
                                 : "; the likely cause is rounding, as from another order of operations";
    diagnostic.hint = "if that is meant, give a tolerance with --rtol and --atol";
  } else if (are_in_padding(sides, first)) {
    diagnostic.message +=
        "; the likely cause is padding, since the original writes around these bytes and leaves them alone";
  }
}

}  // namespace ptxemu::verify

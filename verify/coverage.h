// Which of a module's instructions ran.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "emulator/machine/observer.h"
#include "isa/instruction.h"
#include "isa/module.h"
#include "isa/runnable_module.h"

namespace ptxemu::verify {

struct LineRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool operator==(const LineRange&) const = default;
};

struct CoverageReport {
  std::uint64_t instructions = 0;
  std::uint64_t ran = 0;
  // Each range holds an instruction that did not run, and no line whose instructions all ran. For code that we
  // allocated, they are lines of the input.
  std::vector<LineRange> missed;

  double share() const { return instructions == 0 ? 1 : static_cast<double>(ran) / static_cast<double>(instructions); }
};

// These kernels, and all that they can call.
std::set<isa::FunctionId> functions_of(const isa::Module& module, std::span<const isa::FunctionId> kernels);

// An instruction has run if some thread passed its guard. A branch has run if some thread reached it.
class Coverage : public emulator::Observer {
 public:
  void on_instruction(const emulator::WarpEvent& event) override;
  std::unique_ptr<Observer> split() const override { return std::make_unique<Coverage>(); }
  void merge(Observer& part) override { add(static_cast<const Coverage&>(part)); }

  // Whether every instruction that ran in `other` ran here too.
  bool includes(const Coverage& other) const;
  void add(const Coverage& other);
  // How many instructions have run.
  std::uint64_t count() const;
  bool has_run(const isa::Function& function, std::size_t index) const;
  std::uint64_t count_if(bool (*predicate)(const isa::Instruction&)) const;
  bool any_ran(bool (*predicate)(const isa::Instruction&)) const { return count_if(predicate) != 0; }
  // Reports on these kernels and all that they can call.
  CoverageReport report(const isa::RunnableModule& runnable, std::span<const isa::FunctionId> kernels) const;

 private:
  std::map<const isa::Function*, boost::dynamic_bitset<>> ran_;
  // The instruction that was recorded last. A block's warps reach it one after another, so this saves lookups.
  const isa::Instruction* noted_ = nullptr;
};

}  // namespace ptxemu::verify

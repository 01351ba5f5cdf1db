// Which of a module's instructions ran.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "emulator/machine/observer.h"
#include "workload/device.h"

namespace ptxemu::verify {

struct LineRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool operator==(const LineRange&) const = default;
};

struct CoverageReport {
  std::uint64_t instructions = 0;
  std::uint64_t ran = 0;
  // Each holds an instruction that did not run, and no line whose instructions all ran. For code that we allocated,
  // they are lines of the input.
  std::vector<LineRange> missed;

  double share() const { return instructions == 0 ? 1 : static_cast<double>(ran) / static_cast<double>(instructions); }
};

// An instruction has run if some thread passed its guard. A branch has run if some thread reached it.
class Coverage : public emulator::Observer {
 public:
  void on_instruction(const emulator::WarpEvent& event) override;
  std::unique_ptr<Observer> split() const override { return std::make_unique<Coverage>(); }
  void merge(Observer& part) override { add(static_cast<const Coverage&>(part)); }

  // Whether this has all that the other has.
  bool includes(const Coverage& other) const;
  void add(const Coverage& other);
  // Of these kernels and all that they can call.
  CoverageReport report(const isa::RunnableModule& code, std::span<const isa::FunctionId> kernels) const;

 private:
  std::map<const isa::Function*, boost::dynamic_bitset<>> ran_;
  // The last one that was noted, since a block's warps come to it one after another.
  const isa::Instruction* noted_ = nullptr;
};

}  // namespace ptxemu::verify

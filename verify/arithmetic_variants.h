// Copies of a module that round as a GPU may, where PTX leaves that open.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>

#include "isa/instruction.h"
#include "isa/runnable_module.h"

namespace ptxemu::verify {

// A mul and an add or sub that name no rounding may become one fma. In a sum of two products, the first is fused, or
// the second.
// The last two stand for what ptxas makes of the module, as it is and with --fmad=false.
enum class Fusion : std::uint8_t { none, first, second, by_ptxas, forbidden_to_ptxas };
inline constexpr std::array fusions = {Fusion::first, Fusion::second};

struct Arithmetic {
  Fusion fusion = Fusion::none;
  // Each approximate instruction errs by about as much as it may.
  bool errs = false;

  auto operator<=>(const Arithmetic&) const = default;
};

bool is_fusable_product(const isa::Instruction& instruction);
// Whether it is a mul, an add or a sub that ptxas may not fuse.
bool is_unfusable(const isa::Instruction& instruction);
bool is_approximate(const isa::Instruction& instruction);
// Whether --fmad=false may change what ptxas's code computes. An approximate division ends with a product.
bool lets_ptxas_fuse(const isa::Module& module);

class ArithmeticVariants {
 public:
  // The module must outlive this. Unless `wanted`, there are no variants.
  ArithmeticVariants(const isa::RunnableModule& runnable, bool wanted);

  bool fuses() const { return variants_.contains({Fusion::first}); }
  // It is the module itself if that has nothing to change.
  const isa::RunnableModule& operator[](Arithmetic arithmetic) const;

 private:
  const isa::RunnableModule& as_written_;
  std::map<Arithmetic, isa::RunnableModule> variants_;
};

}  // namespace ptxemu::verify

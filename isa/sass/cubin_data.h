// A cubin's variables and constant banks.
#pragma once

#include <map>

#include "isa/machine_code.h"
#include "isa/sass/cubin.h"

namespace ptxemu::isa::sass {

class CubinData {
 public:
  // Adds the variables to the module and to `symbols`, which must have the functions already. Throws support::Error.
  CubinData(const Cubin& cubin, Module& module, std::map<std::string_view, Symbol>& symbols);

  decltype(KernelLayout::banks) banks_of(const std::string& kernel) const;

 private:
  std::vector<ConstantBank::Address> addresses_in(const ElfSection& section) const;
  std::shared_ptr<const ConstantBank> bank_in(const ElfSection* section) const;

  const Cubin& cubin_;
  const std::map<std::string_view, Symbol>& symbols_;
  std::map<const ElfSection*, std::vector<ConstantBank::Contents>> variables_in_;
  decltype(KernelLayout::banks) common_banks_;
};

}  // namespace ptxemu::isa::sass

// What a cubin's ELF says about its functions and data. What it holds are views of the file.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "isa/containers/elf.h"
#include "isa/module.h"

namespace ptxemu::isa::sass {

struct CubinParameter {
  std::uint32_t offset = 0;  // from the first
  std::uint32_t size = 0;
};

// What the .nv.info sections say of a function.
struct FunctionInfo {
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
  std::map<std::uint32_t, CubinParameter> parameters;  // by ordinal
  std::optional<std::uint32_t> parameter_base;
  Tuning tuning;
};

class Cubin {
 public:
  // Throws support::Error.
  explicit Cubin(std::string_view bytes);

  std::size_t size() const { return size_; }
  std::uint32_t sm() const { return sm_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  const std::vector<ElfSymbol>& symbols() const { return symbols_; }

  // Null if there is none.
  const ElfSection* section_named(std::string_view name) const;
  const ElfSection& section_of(const ElfSymbol& symbol) const;
  std::span<const ElfRelocation> relocations_of(const ElfSection& section) const;
  const FunctionInfo& info_of(std::uint32_t symbol) const;

  static bool is_kernel(const ElfSymbol& symbol);
  // The indices of the kernels' symbols.
  std::vector<std::uint32_t> kernels() const;
  // The functions that start the sections of code which these kernels can reach, the kernels included.
  std::vector<std::uint32_t> sections_reached_by(std::vector<std::uint32_t> kernels) const;
  // The PTX that it was compiled from, if that is one text and was kept.
  std::optional<std::string> ptx() const;

 private:
  void read_info(const ElfSection& section, FunctionInfo* owner);

  std::size_t size_ = 0;
  std::uint32_t sm_ = 0;
  std::vector<ElfSection> sections_;
  std::map<std::string_view, std::size_t> by_name_;
  std::vector<ElfSymbol> symbols_;
  std::map<std::uint32_t, std::vector<ElfRelocation>> relocations_;  // by section
  std::map<std::uint32_t, FunctionInfo> infos_;                      // by symbol
};

}  // namespace ptxemu::isa::sass

// The families of probes, each of which has a recording, and how they find their instructions in the table.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "isa/table/signature.h"
#include "tests/hardware/probes/probe.h"
#include "tests/helpers/sample_instructions.h"

namespace ptxemu::test {

void integer_probes(const ProbeVisitor& visit);
void float_probes(const ProbeVisitor& visit);
void comparison_probes(const ProbeVisitor& visit);
void conversion_probes(const ProbeVisitor& visit);
void video_probes(const ProbeVisitor& visit);
void warp_probes(const ProbeVisitor& visit);
void atomic_probes(const ProbeVisitor& visit);
void mma_probes(const ProbeVisitor& visit);
void wmma_probes(const ProbeVisitor& visit);
void wgmma_probes(const ProbeVisitor& visit);

inline bool runs_on_hopper(const isa::Signature& signature) {
  constexpr isa::Version newest{9, 0};
  return signature.since.sm <= 90 && signature.since.version <= newest && signature.form->removed.version > newest;
}

// Calls `visit(mnemonic, signature)` for the instructions of a chapter that sm_90a has. Of a pattern with more than
// `most` mnemonics it takes a sample.
void for_each_instruction(std::string_view chapter, std::size_t most, auto visit) {
  for (const isa::Form& form : std::ranges::find(isa::chapters(), chapter, &isa::Chapter::title)->forms) {
    for (const isa::Pattern& pattern : isa::patterns_of(form)) {
      std::vector<std::string> mnemonics = sample_detail::mnemonics_of(pattern, most);
      std::ranges::sort(mnemonics);
      mnemonics.erase(std::unique(mnemonics.begin(), mnemonics.end()), mnemonics.end());
      for (const std::string& text : mnemonics) {
        const isa::Mnemonic mnemonic(text);
        for (const isa::Signature& signature : isa::signatures_of(mnemonic)) {
          if (signature.form == &form && runs_on_hopper(signature)) visit(mnemonic, signature);
        }
      }
    }
  }
}

inline constexpr std::size_t every_mnemonic = 10'000;

}  // namespace ptxemu::test

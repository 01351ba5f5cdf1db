// A module that loads must print as text that loads, and prints the same again.
#include <stdexcept>

#include "isa/debug/source_map.h"
#include "isa/text/printer.h"
#include "isa/validation/validator.h"
#include "tests/fuzz/target.h"
#include "tests/helpers/debug_module.h"
#include "tests/helpers/sample_instructions.h"
#include "tests/isa/grammar_tour.h"

namespace ptxemu::fuzz {
namespace {

std::string reprinted(const std::string& text) try {
  return isa::print(isa::load({.file = "printed.ptx", .text = text}));
} catch (const support::Error& error) {
  throw std::logic_error("printed text is refused: " + support::render(error.diagnostic()));
}

void read(std::string_view input) {
  const isa::Module module = isa::load({.file = "input.ptx", .text = std::string(input)});
  const isa::SourceMap sources(module);
  for (isa::FunctionId id = 0; id < module.functions.size(); ++id) {
    const std::vector<isa::Instruction>& body = module.functions[id].body;
    for (std::uint32_t index = 0; index < body.size(); ++index) {
      sources.line_of(id, index);
      if (body[index].form == nullptr) support::render(isa::explain_unknown(module, body[index]));
    }
  }
  const std::string text = isa::print(module);
  if (const std::string again = reprinted(text); again != text) {
    throw std::logic_error("printed text changes from\n" + text + "\nto\n" + again);
  }
}

std::vector<std::string> seeds() {
  std::vector<std::string> texts{std::string(test::modern_tour), std::string(test::legacy_tour), test::debug_module,
                                 ".entry k() { .reg .b32 %R<2>;\n$ptxemu_allocated_2:\n"
                                 "  mov.b32 %R0, (1 << 4 | 0x3U) / -2 ? 0b1 : ~07; // 4: mov.b32 %r7, 1\n}\n"};
  // Short ones, so that a mutation is likely to fall on a declaration.
  texts.insert(texts.end(),
               {".reg .v2 .b32 v; .global .b64 g; .entry k() { { .local .b8 g[2]; L: st.u8 g[1], v.x; } L: bra L; }",
                ".extern .global .b64 a[]; .const .v2 .b64 b[][2] = {{{a, 1}}, {}}; .global .b64 a[] = {generic(b)};",
                ".version 1.3 .entry k; .func h(); .entry k { .param .b32 a; call h; }",
                ".func f(.reg .b32 a); .func g(.reg .b32 _) { t: .calltargets f; } .alias f, g;"});
  for (const isa::Chapter& chapter : isa::chapters()) {
    for (const isa::Form& form : chapter.forms) texts.push_back(test::sample_module(test::samples_of(form, 1).back()));
  }
  return texts;
}

}  // namespace

const Target ptx{"ptx", read, seeds};

}  // namespace ptxemu::fuzz

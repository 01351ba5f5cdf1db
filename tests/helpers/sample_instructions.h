// Legal instructions made from the rows of the instruction table, and modules to hold them.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "isa/table/pattern.h"
#include "isa/table/signature.h"

namespace ptxemu::test {

struct SampleInstruction {
  const isa::Form* form = nullptr;
  // The name that the mnemonic starts with.
  std::string_view name;
  std::string mnemonic;
  std::vector<std::string> operands;
  // The oldest version and target that allow it.
  isa::Level since;

  std::string text() const {
    std::string line = mnemonic;
    for (const std::string& operand : operands) line += (&operand == operands.data() ? " " : ", ") + operand;
    return line + ";";
  }
};

namespace sample_detail {

// Writes the operands of one instruction, each register once.
class OperandWriter {
 public:
  std::string operand(const isa::OperandRule& rule) {
    using enum isa::OperandRule::Kind;
    switch (rule.kind) {
      case scalar: return value(rule) + (rule.predicate_result == isa::Presence::always ? "|%p99" : "");
      case vector: return elements(rule);
      case address:
        if (rule.space == isa::Space::param) return "[argument]";
        return "[" + fresh(rule.in_tensor_memory ? isa::Type::b32 : isa::Type::b64) + "]";
      case image:
        return "[" + (rule.takes_symbol ? fresh(isa::Type::b64) : rule.name) +
               (rule.count == 0 ? "" : ", " + elements(rule)) + "]";
      case label: return "done";
      case label_table: return "targets";
    }
    return {};
  }

 private:
  std::string fresh(isa::Type type) {
    return type == isa::Type::pred ? fmt::format("%p{}", next_++) : fmt::format("%b{}_{}", isa::bits_of(type), next_++);
  }

  std::string value(const isa::OperandRule& rule) {
    if (rule.takes_register) return fresh(rule.type);
    if (rule.takes_sink) return "_";
    return std::to_string(rule.values.empty() ? 8 : rule.values.back().last);
  }

  std::string elements(const isa::OperandRule& rule) {
    std::string text = "{" + fresh(rule.type);
    for (std::uint32_t i = 1; i < rule.count; ++i) text += ", " + fresh(rule.type);
    return text + "}";
  }

  std::uint32_t next_ = 0;
};

// The ways to fill each slot. The slots of an optional group are one choice, which may be empty.
inline std::vector<std::vector<std::string>> choices_of(const isa::Pattern& pattern) {
  std::vector<std::vector<std::string>> choices;
  for (auto slot = pattern.slots.begin(); slot != pattern.slots.end();) {
    const std::uint32_t group = slot->optional_group;
    std::vector<std::string> texts{""};
    do {
      std::vector<std::string> longer;
      for (const std::string& text : texts) {
        for (const isa::ModifierWord& word : slot->words) longer.push_back(text + "." + word.text);
      }
      texts = longer;
      ++slot;
    } while (slot != pattern.slots.end() && group != 0 && slot->optional_group == group);
    if (group != 0) texts.insert(texts.begin(), "");
    choices.push_back(texts);
  }
  return choices;
}

// All combinations if there are at most `most`. Otherwise enough to use every word, the plainest first, then random
// ones.
inline std::vector<std::string> mnemonics_of(const isa::Pattern& pattern, std::size_t most) {
  const auto choices = choices_of(pattern);
  std::size_t all = 1;
  std::size_t widest = 1;
  for (const auto& texts : choices) {
    all *= texts.size();
    widest = std::max(widest, texts.size());
  }
  std::mt19937 random(1);
  std::vector<std::string> mnemonics(std::min(all, std::max(most, widest)), std::string(pattern.name));
  for (std::size_t i = 0; i < mnemonics.size(); ++i) {
    std::size_t digits = i;
    for (const auto& texts : choices) {
      const std::size_t sparse_pick = i < widest ? i : random();
      mnemonics[i] += texts[(mnemonics.size() == all ? digits : sparse_pick) % texts.size()];
      digits /= texts.size();
    }
  }
  return mnemonics;
}

}  // namespace sample_detail

// The mnemonic with registers for operands, once for each of its signatures.
inline std::vector<SampleInstruction> samples_of(const std::string& mnemonic) {
  std::vector<SampleInstruction> samples;
  for (const isa::Signature& signature : isa::signatures_of(isa::Mnemonic(mnemonic))) {
    SampleInstruction sample{.form = signature.form, .mnemonic = mnemonic, .since = signature.since};
    sample_detail::OperandWriter writer;
    for (const isa::OperandRule& rule : signature.operands) sample.operands.push_back(writer.operand(rule));
    if (mnemonic.starts_with("call")) sample.operands = {"callee"};
    samples.push_back(sample);
  }
  return samples;
}

// Samples that between them use every word of the row; about `most` mnemonics for each of its patterns.
inline std::vector<SampleInstruction> samples_of(const isa::Form& form, std::size_t most) {
  std::vector<SampleInstruction> samples;
  for (const isa::Pattern& pattern : isa::patterns_of(form)) {
    for (const std::string& mnemonic : sample_detail::mnemonics_of(pattern, most)) {
      for (SampleInstruction& sample : samples_of(mnemonic)) {
        sample.name = pattern.name;
        if (sample.form == &form && sample.since.version < form.removed.version) samples.push_back(std::move(sample));
      }
    }
  }
  return samples;
}

// A module whose one kernel, "sample", has these instructions for its body, one to a line, and then "done: ret".
inline std::string sample_module(std::span<const std::string> instructions, const isa::Level& level) {
  const bool has_opaque_types = level.version >= isa::Version{1, 5};
  std::string text = fmt::format(".version {}.{}\n.target sm_{}{}\n", level.version.major, level.version.minor,
                                 std::max(level.sm, 10U), level.suffix != 0 ? "a" : "");
  if (level.version >= isa::Version{2, 3}) text += ".address_size 64\n";
  text += has_opaque_types ? ".global .texref texture;\n.global .surfref surface;\n" : ".tex .u64 texture;\n";
  text +=
      ".global .align 16 .b8 in_global[64];\n.shared .align 16 .b8 in_shared[64];\n"
      ".func callee { ret; }\n.entry sample {\n"
      ".reg .pred %p<200>; .reg .b8 %b8_<200>; .reg .b16 %b16_<200>; .reg .b32 %b32_<200>; .reg .b64 %b64_<200>;\n"
      ".reg .u16 %u16; .reg .s32 %s32; .reg .u64 %u64; .reg .f32 %f32; .reg .f64 %f64;\n"
      ".param .align 16 .b8 argument[32];\n";
  if (level.version >= isa::Version{8, 3} && level.sm >= 70) text += ".reg .b128 %b128_<200>;\n";
  if (level.version >= isa::Version{6, 0} && level.sm >= 30) text += "targets: .branchtargets done;\n";
  for (const std::string& instruction : instructions) text += instruction + "\n";
  return text + "done: ret;\n}\n";
}

// A module of one sample, for the oldest version and target that allow it.
inline std::string sample_module(const SampleInstruction& sample) {
  return sample_module(std::vector{sample.text()}, sample.since);
}

}  // namespace ptxemu::test

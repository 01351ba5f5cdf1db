// The instruction table against ptxas: both judge the table's own samples, and near misses of them.
//
// PTXEMU_SWEEP=N tries N times as many.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "isa/text/parser.h"
#include "isa/validation/validator.h"
#include "tests/helpers/sample_instructions.h"
#include "tests/isa/ptxas.h"

namespace ptxemu::isa {
namespace {

using test::SampleInstruction;
using Lines = std::vector<std::string>;

constexpr Level newest = "9.0/100a";
constexpr Level hopper = "9.0/90a";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Where we differ from ptxas on purpose: patterns for the line that would report the disagreement.
constexpr std::array departures = {
    // ptxas takes these though the manual gives them no meaning, and we will not guess one.
    R"(^(testp|rcp.*\.ftz|fma.*\.(bf16|oob)|(add|sub)c.*\.sat|getctarank|mapa).*ptxemu refuses: no form)",
    // It overlooks surplus modifiers on these, and lets the asynchronous ones go without those that the manual
    // requires.
    R"(^(fence|w?mma|multimem|tcgen05|(st|red)\.async).*ptxemu refuses: no form)",
    // It checks little about the operands of these, which we hold to the manual.
    R"(^(tex|tld4|txq|su(ld|st|red)|w?mma|wgmma.*\.sp|(st|red)\.async|createpolicy|mov\.v|cvt\.(pack|rs)|[^ ]*bf16|v[^ ]* [0-9]).*ptxemu refuses)",
    R"(^((multimem|tcgen05|ldmatrix.*b8).*ptxemu refuses: (operand|register)|wgmma.*cannot be the sink))",
    R"(^(atom.*takes 3 operands, not 4|(mbarrier|cp.*\.bulk).*must be (a single value|an address)))",
    // Some words count as part of an instruction's name there, and so have a fixed place. Here they are modifiers.
    R"(ptxas refuses: (Unknown|Illegal) modifier '\.(base|cta|expect_tx|noComplete|parity|red|arrive)')",
    // We take any operand of the right width and shape where ptxas wants one kind, since its meaning is plain.
    R"(^(tex|txq|istypep|createpolicy|redux|cvt\.rs|set[^ ]*bf16).*ptxas refuses: (Argument|Special))",
    R"(^(tcgen05|mma.*block_scale).*(0f3F800000| 1\.5| 1[,;]| 128[,;]|%f32|%s32).*ptxas refuses: Argument)",
    R"(^multimem.*ptxas refuses: Vector operand is not allowed)",
    R"(^(cp\.async|mbarrier).*ptxas refuses: (Illegal state space|Argument . of .* out of range))",
    // The manual of the time allowed these, and old compilers wrote them.
    R"(^(rcp(\.rn)?\.f64|cvt.*\.ftz).* in PTX 1\.[34] .*ptxas refuses)",
    // We do not tell the families of Blackwell apart.
    R"(^(redux.*f32|tcgen05|cp\.async\.bulk.*tensor).* for sm_120)",
    // The manual lets a scale's size be left out in any version.
    R"(^tcgen05\.mma.*Feature '\.block32' requires)",
};

bool is_deliberate(const std::string& disagreement) {
  return std::ranges::any_of(departures, [&](const char* pattern) {
    return ::testing::Value(disagreement, ::testing::ContainsRegex(pattern));
  });
}

std::size_t sweep() {
  const char* factor = std::getenv("PTXEMU_SWEEP");
  return factor != nullptr ? std::stoul(factor) : 1;
}

// The first error that ptxas prints for each line, counting from the first instruction.
std::map<std::size_t, std::string> ptxas_errors(const Lines& instructions, const Level& level) {
  const std::size_t first_line = std::ranges::count(test::sample_module(Lines(), level), '\n') - 1;
  std::map<std::size_t, std::string> errors;
  std::istringstream printed(run_ptxas(test::sample_module(instructions, level),
                                       fmt::format("sm_{}{}", std::max(level.sm, 75U), level.suffix != 0 ? "a" : ""))
                                 .printed);
  for (std::string line; std::getline(printed, line);) {
    const std::size_t place = line.find(", line ");
    if (place == std::string::npos || !(contains(line, "; error") || contains(line, "; fatal"))) continue;
    errors.emplace(std::stoul(line.substr(place + 7)) - first_line, line.substr(line.find(": ", place) + 2));
  }
  return errors;
}

// Why ptxas refuses each instruction; empty if it does not. A last, illegal one shows whether ptxas read them all, and
// spares it compiling them. If it stopped short, at a syntax error or a crash, it gets each half on its own.
Lines ptxas_refusals(std::span<const std::string> instructions, const Level& level) {
  Lines lines(instructions.begin(), instructions.end());
  lines.emplace_back("add.u32 %f32, %f32, %f32;");
  std::map<std::size_t, std::string> errors = ptxas_errors(lines, level);
  Lines refusals(instructions.size());
  if (errors.contains(instructions.size())) {
    for (std::size_t i = 0; i < refusals.size(); ++i) refusals[i] = errors[i];
    return refusals;
  }
  if (instructions.size() == 1) return {errors.contains(0) ? errors[0] : "a crash"};
  refusals = ptxas_refusals(instructions.first(instructions.size() / 2), level);
  std::ranges::move(ptxas_refusals(instructions.subspan(instructions.size() / 2), level), std::back_inserter(refusals));
  return refusals;
}

Lines our_refusals(const Lines& instructions, const Level& level) {
  Module module = parse({"samples.ptx", test::sample_module(instructions, level)});
  Function& kernel = module.functions[*module.find_function("sample")];
  Lines refusals(instructions.size());
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    try {
      validate(module, kernel, kernel.body[i]);
      if (kernel.body[i].form == nullptr) refusals[i] = "no form";
    } catch (const support::Error& error) {
      refusals[i] = error.what();
    }
  }
  return refusals;
}

enum class Demand : std::uint8_t { same_verdict, never_stricter };

void expect_agreement(const std::set<std::string>& distinct, const Level& level, Demand demand = Demand::same_verdict) {
  const Lines instructions(distinct.begin(), distinct.end());
  const Lines theirs = ptxas_refusals(instructions, level);
  const Lines ours = our_refusals(instructions, level);
  std::string disagreements;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (theirs[i].empty() == ours[i].empty() || (demand == Demand::never_stricter && ours[i].empty())) continue;
    const std::string disagreement =
        fmt::format("{}  // in PTX {}.{} for sm_{} only {} refuses: {}{}", instructions[i], level.version.major,
                    level.version.minor, level.sm, ours[i].empty() ? "ptxas" : "ptxemu", theirs[i], ours[i]);
    if (!is_deliberate(disagreement)) disagreements += disagreement + "\n";
  }
  EXPECT_TRUE(disagreements.empty()) << disagreements;
}

class Ptxas : public NeedsPtxas {
 protected:
  // The samples that this ptxas is new enough to know.
  static std::vector<SampleInstruction> samples(std::size_t most) {
    std::vector<SampleInstruction> all;
    for (const Chapter& chapter : chapters()) {
      for (const Form& form : chapter.forms) {
        std::ranges::copy_if(test::samples_of(form, most), std::back_inserter(all),
                             [](const SampleInstruction& sample) { return sample.since.version <= newest.version; });
      }
    }
    return all;
  }

  // Judges what `vary` makes of each sample, on a recent target that has the sample.
  template <class Vary>
  static void expect_agreement_on(Vary vary, Demand demand = Demand::same_verdict) {
    std::set<std::string> for_hopper;
    std::set<std::string> for_newest;
    std::set<std::string> for_geforce;
    for (const SampleInstruction& sample : samples(4 * sweep())) {
      if (sample.form->removed.version <= newest.version) continue;
      auto& variants = sample.since.sm == 90 ? for_hopper : sample.since.sm == 120 ? for_geforce : for_newest;
      for (int i = 0; i < 4; ++i) variants.insert(vary(sample).text());
    }
    expect_agreement(for_hopper, hopper, demand);
    expect_agreement(for_newest, newest, demand);
    expect_agreement(for_geforce, "9.0/120a", demand);
  }

  std::size_t below(std::size_t count) { return random_() % count; }

  static Lines words_of(const SampleInstruction& sample) {
    const Mnemonic mnemonic(sample.mnemonic.substr(sample.name.size()));
    const Mnemonic::Words words = mnemonic.modifiers();
    return {words.begin(), words.end()};
  }

  static SampleInstruction with_words(SampleInstruction sample, const Lines& words) {
    sample.mnemonic = sample.name;
    for (const std::string& word : words) sample.mnemonic += "." + word;
    return sample;
  }

  std::mt19937 random_{1};
};

TEST_F(Ptxas, AgreesOnWhichVersionsAndTargetsHaveEachForm) {
  const std::vector<SampleInstruction> all = samples(4 * sweep());
  for (const Level level :
       {"1.3/13", "1.4/10", "2.1/20",  "3.1/35", "4.3/53",   "6.0/61", "6.3/72",  "6.4/70",  "6.5/75",   "7.0/80",
        "7.4/86", "7.8/90", "8.0/90a", "8.4/89", "8.6/100a", "9.0/75", "9.0/90a", "9.0/100", "9.0/100a", "9.0/120a"}) {
    std::set<std::string> instructions;
    const std::string module = test::sample_module(Lines(), level);
    for (const SampleInstruction& sample : all) {
      // The many long forms of wgmma and tcgen05 would only slow the old targets down.
      if (sample.since.suffix != 0 && level.sm < 89) continue;
      const std::string text = sample.text();
      const auto is_undeclared = [&](const char* name) { return contains(text, name) && !contains(module, name); };
      if (!std::ranges::any_of(std::array{"%b128", "targets", "surface"}, is_undeclared)) instructions.insert(text);
    }
    expect_agreement(instructions, level);
  }
}

TEST_F(Ptxas, AgreesOnAModifierAddedDroppedOrReplaced) {
  std::map<std::string_view, Lines> vocabulary;
  const Lines common = {"rn",  "rz",  "rni", "ftz", "sat", "relu", "approx", "global", "shared", "v2",  "sync", "b8",
                        "b16", "b32", "b64", "u16", "u32", "u64",  "s16",    "s32",    "s64",    "f16", "f32",  "f64"};
  for (const SampleInstruction& sample : samples(1)) {
    Lines& known = vocabulary.try_emplace(sample.name, common).first->second;
    for (const std::string& word : words_of(sample)) {
      if (std::ranges::find(known, word) == known.end()) known.push_back(word);
    }
  }
  expect_agreement_on([&](const SampleInstruction& sample) {
    Lines words = words_of(sample);
    const Lines& known = vocabulary[sample.name];
    const std::size_t place = below(words.size() + 1);
    const std::size_t change = place == words.size() ? 0 : below(4);
    if (change != 0) words.erase(words.begin() + static_cast<std::ptrdiff_t>(place));
    // ptxas overlooks some words when they are written twice. We never do.
    const std::string& word = known[below(known.size())];
    if (change != 1 && (type_named(word) || std::ranges::count(words, word) == 0)) {
      words.insert(words.begin() + static_cast<std::ptrdiff_t>(place), word);
    }
    return with_words(sample, words);
  });
}

TEST_F(Ptxas, TakesNoOrderOfModifiersThatWeRefuse) {
  expect_agreement_on(
      [&](SampleInstruction sample) {
        sample.name = sample.name.substr(0, sample.name.find('.'));
        Lines words = words_of(sample);
        if (!words.empty()) std::swap(words[below(words.size())], words[below(words.size())]);
        return with_words(sample, words);
      },
      Demand::never_stricter);
}

TEST_F(Ptxas, AgreesOnAnOperandAddedDroppedOrReplaced) {
  const Lines others = {
      "%p150",       "!%p150",       "%b8_150",       "%b16_150",      "%b32_150",   "%b64_150",
      "%u16",        "%s32",         "%u64",          "%f32",          "%f64",       "1",
      "128",         "1.5",          "0f3F800000",    "{_, %b32_150}", "%tid.x",     "in_global",
      "in_shared",   "[%b64_150]",   "[in_global]",   "[in_shared]",   "{%b32_150}", "{%b32_150, %b32_151}",
      "%b32_150.b1", "%b32_150.h10", "%b32_150.b3210"};
  expect_agreement_on([&](SampleInstruction sample) {
    Lines& operands = sample.operands;
    const std::size_t place = below(operands.size() + 1);
    if (place < operands.size()) {
      operands[place] = others[below(others.size())];
    } else if (operands.empty() || below(2) == 0) {
      operands.emplace_back("%b32_150");
    } else {
      operands.pop_back();
    }
    return sample;
  });
}

}  // namespace
}  // namespace ptxemu::isa

// Which forms of the instruction table the emulator runs, and the page that lists them.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>
#include <tuple>

#include "emulator/loaded_module.h"
#include "isa/validation/validator.h"
#include "tests/helpers/sample_instructions.h"

namespace ptxemu::emulator {
namespace {

using test::SampleInstruction;
using Words = std::vector<std::string>;

constexpr std::size_t samples_per_pattern = 24;

struct Trial {
  SampleInstruction sample;
  // Empty if it runs.
  std::string why_not;
};

// The samples name texture and surface references, as old PTX must. Only objects run, so this passes handles in
// registers instead.
SampleInstruction with_objects(SampleInstruction sample) {
  for (std::string& operand : sample.operands) {
    for (const std::string_view name : {"[texture", "[surface"}) {
      if (operand.starts_with(name)) operand.replace(0, name.size(), "[%u64");
    }
  }
  return sample;
}

std::vector<Trial> trials_of(const isa::Chapter& chapter) {
  std::vector<Trial> trials;
  for (const isa::Form& form : chapter.forms) {
    for (const SampleInstruction& sample : test::samples_of(form, samples_per_pattern)) {
      const isa::Module module = isa::load({"sample.ptx", test::sample_module(with_objects(sample))});
      const auto unsupported = unsupported_instructions(module);
      trials.push_back({sample, unsupported.empty() ? "" : unsupported.front().reason});
    }
  }
  return trials;
}

bool must_run(const isa::Chapter& chapter, const SampleInstruction& sample) {
  if (chapter.title == "Textures and surfaces") return sample.name.starts_with("su") || sample.name.starts_with("txq");
  if (chapter.title == "Blackwell") return false;
  const bool computes = chapter.title != "Data movement" && sample.form->effects.is_pure();
  return sample.since.sm <= 89 || computes || sample.name == "ld" || sample.name == "st";
}

TEST(InstructionList, EveryFormUpToAdaDecodesAndSoDoLaterArithmeticLoadsAndStores) {
  std::string missing;
  for (const isa::Chapter& chapter : isa::chapters()) {
    for (const auto& [sample, why_not] : trials_of(chapter)) {
      if (!why_not.empty() && must_run(chapter, sample)) missing += fmt::format("{}  // {}\n", sample.text(), why_not);
    }
  }
  EXPECT_TRUE(missing.empty()) << missing;
}

bool contains(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

void add_once(Words& words, std::string_view word) {
  if (!contains(words, word)) words.emplace_back(word);
}

std::string as_code(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += fmt::format("{}`.{}`", text.empty() ? "" : " ", word);
  return text;
}

// Summarises the trials of one instruction name as a line of the page.
class Entry {
 public:
  explicit Entry(const SampleInstruction& first) : name_(first.name), since_(first.since) {}

  std::string_view name() const { return name_; }

  void add(const Trial& trial) {
    const isa::Level& since = trial.sample.since;
    if (std::tie(since.sm, since.version) < std::tie(since_.sm, since_.version)) since_ = since;
    const isa::Mnemonic modifiers(trial.sample.mnemonic.substr(name_.size()));
    for (const isa::Type type : modifiers.types()) types_.insert(type);
    (trial.why_not.empty() ? some_run_ : some_fail_) = true;
    for (const std::string_view word : modifiers.modifiers())
      add_once(trial.why_not.empty() ? running_ : failing_, word);
  }

  std::string line() const {
    Words types;
    for (const isa::Type type : types_) types.emplace_back(isa::name_of(type));
    return fmt::format("| `{}` | {} | {}.{} | sm_{}{} | {} |\n", name_, as_code(types), since_.version.major,
                       since_.version.minor, std::max(since_.sm, 10U), since_.suffix != 0 ? "a" : "", runs());
  }

 private:
  std::string runs() const {
    if (!some_run_ || !some_fail_) return some_run_ ? "yes" : "no";
    Words never = failing_;
    std::erase_if(never, [&](const std::string& word) { return contains(running_, word); });
    return never.empty() ? "in part" : "not with " + as_code(never);
  }

  std::string_view name_;
  isa::Level since_;
  std::set<isa::Type> types_;
  bool some_run_ = false;
  bool some_fail_ = false;
  Words running_;
  Words failing_;
};

std::string section_of(const isa::Chapter& chapter) {
  std::vector<Entry> entries;
  for (const Trial& trial : trials_of(chapter)) {
    const auto entry = std::ranges::find(entries, trial.sample.name, &Entry::name);
    (entry != entries.end() ? *entry : entries.emplace_back(trial.sample)).add(trial);
  }
  std::ranges::sort(entries, {}, &Entry::name);
  std::string text =
      fmt::format("\n## {}\n\n| Instruction | Types | PTX | Target | Runs |\n|---|---|---|---|---|\n", chapter.title);
  for (const Entry& entry : entries) text += entry.line();
  return text;
}

constexpr std::string_view introduction = R"(# Instructions

ptxemu validates every instruction below and can allocate registers around it. **Runs** says whether the emulator
executes it too. **PTX** and **Target** are those of its oldest form; some types and modifiers need later ones.

An instruction that is not listed, or does not run, is an error only for a kernel that can reach it.
`ptxemu info FILE.ptx` lists those in a module.

This page is [generated](architecture.md#adding-an-instruction) from the instruction table, by decoding samples of each row.
)";

TEST(InstructionList, ThePageInTheDocsIsCurrent) {
  std::string page(introduction);
  for (const isa::Chapter& chapter : isa::chapters()) page += section_of(chapter);

  const std::string path = PTXEMU_SOURCE_DIR "/docs/instructions.md";
  if (std::getenv("PTXEMU_UPDATE_DOCS") != nullptr) std::ofstream(path) << page;
  std::ifstream file(path);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), page)
      << "to regenerate docs/instructions.md, run this test with PTXEMU_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace ptxemu::emulator

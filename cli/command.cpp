#include "cli/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <utility>

#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/spelling.h"

namespace ptxemu::cli {
namespace {

namespace po = boost::program_options;

std::vector<FlagGroup> groups_of(const Command& command) {
  std::vector<FlagGroup> groups = command.groups;
  groups.push_back({.heading = "Report",
                    .flags = {{.name = "json", .help = "print one JSON object, and nothing else"},
                              {.name = "help", .help = "print this text", .letter = 'h'}}});
  return groups;
}

std::map<std::string, Flag> flags_of(const Command& command) {
  std::map<std::string, Flag> flags;
  for (const FlagGroup& group : groups_of(command)) {
    for (const Flag& flag : group.flags) flags[flag.name] = flag;
  }
  return flags;
}

[[noreturn]] void fail(const Command& command, std::string message, std::string hint = {}) {
  if (hint.empty()) hint = fmt::format("usage: ptxemu {} {}; --help says more", command.name, command.usage);
  throw support::Error(support::ErrorKind::usage, std::move(message), std::move(hint));
}

// Returns our spelling of a flag that was written with one dash or by NVIDIA's name.
std::string as_long_flag(const std::string& spelt) {
  const std::string name = spelt.substr(std::min(spelt.find_first_not_of('-'), spelt.size()));
  return name == "maxrregcount" ? "--maxreg" : "--" + name;
}

std::vector<po::option> parse(const Command& command, const std::map<std::string, Flag>& flags,
                              std::span<const std::string> words) {
  po::options_description known;
  std::vector<std::string> names;
  for (const auto& [name, flag] : flags) {
    const std::string spelling = flag.letter != 0 ? name + ',' + flag.letter : name;
    if (flag.value.empty()) {
      known.add_options()(spelling.c_str(), "");
    } else {
      known.add_options()(spelling.c_str(), po::value<std::string>());
    }
    names.push_back("--" + name);
  }
  try {
    // An abbreviation that works today would become ambiguous with the next new flag.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser({words.begin(), words.end()}).options(known).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string spelt = error.get_option_name().substr(0, error.get_option_name().find('='));
    fail(command, fmt::format("'{}' has no flag '{}'", command.name, spelt),
         support::suggest(as_long_flag(spelt), names, "flags"));
  } catch (const po::error& error) {
    fail(command, error.what());
  }
}

// Gives standard input a path, so that nothing else need know of "-".
void resolve_dashes(const Command& command, std::vector<po::option>& options) {
  bool is_taken = false;
  for (po::option& option : options) {
    if (option.value.empty() || option.value.front() != "-") continue;
    const std::string& name = option.string_key;
    if (!name.empty() && name != "module" && name != "against" && name != "gpu") {
      fail(command, fmt::format("--{} cannot take '-'", name),
           "'-' is standard input, for a module or a GPU file; an output needs a name");
    }
    if (std::exchange(is_taken, true)) {
      fail(command, "'-' is given twice, but standard input holds one file", "pipe the other one in with <(COMMAND)");
    }
    option.value.front() = support::standard_input;
  }
}

}  // namespace

Arguments::Arguments(const Command& command, std::span<const std::string> words) {
  const std::map<std::string, Flag> flags = flags_of(command);
  std::vector<po::option> options = parse(command, flags, words);
  if (!command.takes_program) resolve_dashes(command, options);
  for (const po::option& option : options) {
    const std::string& name = option.string_key;
    if (has(name) && !flags.at(name).repeatable) fail(command, fmt::format("--{} is given twice", name));
    std::vector<std::string>& values = name.empty() ? inputs_ : values_[name];
    values.insert(values.end(), option.value.begin(), option.value.end());
  }
  if (has("help")) return;
  if (inputs_.empty()) fail(command, command.takes_program ? "no program is given" : "no input file is given");
  if (inputs_.size() == 1) return;
  if (!command.takes_program)
    fail(command, fmt::format("unexpected '{}' after the input '{}'", inputs_[1], inputs_[0]));
  if (std::ranges::count(words, "--") == 0) fail(command, "'--' must come before a program that has arguments");
}

std::optional<std::string> Arguments::value(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag).front()) : std::nullopt;
}

std::vector<std::string> Arguments::values(const std::string& flag) const {
  return has(flag) ? values_.at(flag) : std::vector<std::string>{};
}

std::string help_of(const Command& command) {
  std::string text = fmt::format("Usage: ptxemu {} {}\n\n{}\n\nExample{}:\n", command.name, command.usage,
                                 command.description, command.examples.size() == 1 ? "" : "s");
  for (const std::string& example : command.examples) text += fmt::format("  ptxemu {} {}\n", command.name, example);
  for (const FlagGroup& group : groups_of(command)) {
    text += fmt::format("\n{}:\n", group.heading);
    for (const Flag& flag : group.flags) {
      const std::string letter = flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "";
      text += fmt::format("  {:24} {}\n", fmt::format("{}--{} {}", letter, flag.name, flag.value), flag.help);
    }
    text += group.notes;
  }
  return text;
}

}  // namespace ptxemu::cli

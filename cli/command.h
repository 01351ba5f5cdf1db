// What a command is: its flags, its help, and a function from arguments to a report.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/report.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {

struct Flag {
  std::string name;
  std::string value;  // as the help calls it
  std::string help;
  bool repeatable = false;
  char letter = 0;
};

// Flags that the help lists under one heading.
struct FlagGroup {
  std::string heading;
  std::vector<Flag> flags;
  std::string notes;
};

class Arguments;

struct Command {
  std::string name;
  std::string summary;
  std::string usage;  // what follows the name
  std::string description;
  std::vector<std::string> examples;
  // Every command also takes --json and --help, which are not listed here.
  std::vector<FlagGroup> groups;
  Report (*execute)(const Arguments& arguments, support::Warnings& warnings) = nullptr;
  // Whether the command takes a program and its arguments instead of one input file.
  bool takes_program = false;
};

// The words after a command's name. The members throw support::Error on bad usage.
class Arguments {
 public:
  Arguments(const Command& command, std::span<const std::string> words);

  const std::string& input() const { return inputs_.front(); }
  // The program, followed by its arguments.
  const std::vector<std::string>& program() const { return inputs_; }
  bool has(const std::string& flag) const { return values_.contains(flag); }
  std::optional<std::string> value(const std::string& flag) const;
  std::vector<std::string> values(const std::string& flag) const;

 private:
  std::vector<std::string> inputs_;
  std::map<std::string, std::vector<std::string>> values_;
};

std::string help_of(const Command& command);

// Each command has a file in commands/.
Command run_command();
Command alloc_command();
Command verify_command();
Command trace_command();
Command profile_command();
Command sweep_command();
Command info_command();
Command init_command();
Command exec_command();

}  // namespace ptxemu::cli

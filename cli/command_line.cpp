#include "cli/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cli/command.h"
#include "cli/junit_flag.h"
#include "cli/printing.h"
#include "cli/report.h"
#include "cli/terminal/progress_line.h"
#include "cli/terminal/signal_watch.h"
#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/spelling.h"
#include "support/stop_token.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

using workload::Status;

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "ptxemu runs PTX on a virtual GPU, before and after register allocation.\n\n"
      "Usage: ptxemu COMMAND INPUT [flags]\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:8}{}\n", command.name, command.summary);
  return text +
         "\nExample:\n  ptxemu verify examples/blur/launch.json --maxreg 32\n\n"
         "Exit codes: 0 ok, 1 mismatch, 2 bad usage or input, 3 a kernel faulted, 4 inconclusive.\n"
         "'ptxemu COMMAND --help' lists a command's flags, and 'ptxemu --version' gives the version.\n";
}

const Command& command_named(const std::string& name, const std::vector<Command>& commands) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  throw support::Error(support::ErrorKind::usage, fmt::format("unknown command '{}'", name),
                       support::suggest(name, names, "commands"));
}

Report dispatch(std::span<const std::string> words, support::Warnings& warnings) {
  const std::vector commands{run_command(),   alloc_command(), verify_command(), trace_command(), profile_command(),
                             sweep_command(), info_command(),  init_command(),   exec_command()};
  if (words.empty())
    throw support::Error(support::ErrorKind::usage, "no command is given", "'ptxemu --help' lists them");
  if (words[0] == "--version") return {.text = "ptxemu " PTXEMU_VERSION "\n"};
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    return {.text = words.size() > 1 ? help_of(command_named(words[1], commands)) : overview(commands)};
  }
  const Command& command = command_named(words[0], commands);
  const auto execute = [&]() -> Report {
    const Arguments arguments(command, words.subspan(1));
    if (arguments.has("help")) return {.text = help_of(command)};
    const support::KeptStreams streams;
    return command.execute(arguments, warnings);
  };
  if (command.name != "verify" || std::ranges::count(words, "--help") + std::ranges::count(words, "-h") != 0)
    return execute();
  // This stays if the run is interrupted or killed.
  replace_older_junit(words,
                      {Status::error, {.kind = support::ErrorKind::interrupted, .message = "the run did not finish"}});
  try {
    return execute();
  } catch (const std::exception& error) {
    replace_older_junit(words, workload::refusal_of(error));
    throw;
  }
}

Report report_of_interruption(const support::StopToken& token) {
  return {.failure = {{Status::fault, token.describe_interruption()}}};
}

Report attempt(std::span<const std::string> words, support::StopToken& token, support::Warnings& warnings) {
  const support::StopToken::Scope scope(&token);
  try {
    return dispatch(words, warnings);
  } catch (const support::Interruption&) {
    return report_of_interruption(token);
  } catch (const std::exception& error) {
    return {.failure = workload::refusal_of(error)};
  }
}

// Returns whether --json is given. It counts anywhere before "--", even if the rest cannot be parsed. Leaves one copy
// of it, right after the command.
bool gather_json_flag(std::vector<std::string>& words) {
  const auto end = std::ranges::find(words, "--");
  const auto kept = std::remove(words.begin(), end, "--json");
  if (kept == end) return false;
  const bool has_command = kept != words.begin() && !words[0].starts_with('-') && words[0] != "help";
  words.erase(kept, end);
  if (has_command) words.insert(words.begin() + 1, "--json");
  return true;
}

}  // namespace

int run_command_line(std::vector<std::string> words, Stream out, Stream err) {
  const bool json = gather_json_flag(words);
  support::StopToken token;
  std::optional<ProgressLine> progress;
  if (err.terminal.can_redraw) progress.emplace(token);
  const auto print = [&](const Report& report, const support::Warnings& warnings) {
    progress.reset();
    print_report(report, warnings, json ? ReportFormat::json : ReportFormat::text, out, err);
  };
  SignalWatch signals(token, [&] { print(report_of_interruption(token), {}); });

  support::Warnings warnings;
  const Report report = attempt(words, token, warnings);
  signals.conclude([&] { print(report, warnings); });
  if (!out.text) return static_cast<int>(Status::error);
  if (report.ending) return report.ending->exit_code;
  return static_cast<int>(report.failure ? report.failure->status : Status::ok);
}

}  // namespace ptxemu::cli

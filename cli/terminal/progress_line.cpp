#include "cli/terminal/progress_line.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/terminal/text.h"
#include "support/stop_token.h"

namespace ptxemu::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using support::Progress;

constexpr auto quiet_start = 2s;
constexpr auto redraw_interval = 100ms;
// Activities younger than this are not shown, since they would only flicker.
constexpr auto least_age = 300ms;

constexpr std::size_t usual_columns = 80;
// The terminal echoes "^C" after the line, which must not wrap even then.
constexpr std::size_t margin = 3;
// Names are cut down to this before the line's end is cut off.
constexpr std::size_t shortest_name = 20;
constexpr std::string_view ellipsis = "...";

// Escapes control characters and broken UTF-8.
std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

// No character takes more columns than it has bytes, so widths are reckoned in bytes.
bool is_inside_character(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] & 0xc0) == 0x80;
}

std::string first_bytes(std::string_view text, std::size_t most) {
  while (is_inside_character(text, most)) --most;
  return std::string(text.substr(0, most));
}

// Cuts out the middle, since the end of a path and the start of a kernel's name matter most.
std::string without_middle(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  const std::size_t tail = (most - ellipsis.size()) / 3;
  std::size_t from = text.size() - tail;
  while (is_inside_character(text, from)) ++from;
  return fmt::format("{}{}{}", first_bytes(text, most - ellipsis.size() - tail), ellipsis, text.substr(from));
}

// "1.2G"
std::string abbreviated(std::uint64_t number) {
  std::uint64_t tenths = number / 100;
  std::string_view prefixes = "kMGTPE";
  for (; tenths >= 10'000; tenths /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{}.{}{}", tenths / 10, tenths % 10, prefixes.front());
}

std::string counts_of(const Progress& progress) {
  if (progress.unit.empty()) return {};
  std::string text = ": " + grouped(progress.done);
  if (progress.total != 0) text += '/' + grouped(progress.total);
  text += ' ' + progress.unit;
  if (progress.warp_instructions >= 1000) text += ", " + abbreviated(progress.warp_instructions) + " warp instructions";
  return text;
}

std::vector<Progress> lasting_activities(const support::StopToken& job) {
  std::vector<Progress> chain = support::Activity::snapshot(job);
  const auto is_young = [now = Clock::now()](const Progress& each) { return now - each.start < least_age; };
  if (!chain.empty()) chain.erase(std::find_if(chain.begin() + 1, chain.end(), is_young), chain.end());
  return chain;
}

std::size_t free_columns() {
  winsize size{};
  const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
  return std::max(columns == 0 ? usual_columns : columns, margin) - margin;
}

// A background job must not draw, since the line under the cursor is the shell's.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void keep_up_to_date(const std::stop_token& stop, const support::StopToken& job, Clock::time_point start) {
  const auto sleep = [&](Clock::duration time) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
    return !stop.stop_requested();
  };
  std::string shown;
  const auto show = [&](std::string line) {
    if (line == shown || is_in_background()) return;
    std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
    shown = std::move(line);
  };
  for (bool goes_on = sleep(quiet_start); goes_on && !support::is_terminal_taken(); goes_on = sleep(redraw_interval)) {
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(Clock::now() - start);
    const std::vector<Progress> stopping{{.what = "stopping; Ctrl-C again ends at once"}};
    show(describe_progress(job.is_stop_requested() ? stopping : lasting_activities(job), elapsed, free_columns()));
  }
  show({});
}

}  // namespace

std::string describe_progress(std::span<const Progress> chain, std::chrono::seconds elapsed, std::size_t columns) {
  const auto line_with_names_of = [&](std::size_t longest) {
    std::vector<std::string> parts;
    for (const Progress& each : chain) parts.push_back(without_middle(printable(each.what), longest) + counts_of(each));
    if (parts.empty()) parts.emplace_back("working");
    return fmt::format("{}:{:02} {}", elapsed / 1min, elapsed % 1min / 1s, fmt::join(parts, "; "));
  };
  std::size_t longest = std::max(columns, shortest_name);
  while (longest > shortest_name && line_with_names_of(longest).size() > columns) --longest;
  return first_bytes(line_with_names_of(longest), columns);
}

ProgressLine::ProgressLine(const support::StopToken& job) : thread_(keep_up_to_date, std::cref(job), Clock::now()) {}

}  // namespace ptxemu::cli

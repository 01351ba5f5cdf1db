#include "support/host_memory.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

#include "support/diagnostic.h"

namespace ptxemu::support {
namespace {

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
// Smaller requests are frequent, and reading /proc for each would slow them.
constexpr std::uint64_t least_worth_asking = 64 << 20;

// Reads the value of a line such as "MemAvailable:   1024 kB".
std::optional<std::uint64_t> bytes_under(const std::string& key, const std::string& path) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (std::uint64_t kib = 0; word == key && file >> kib) return kib << 10;
  }
  return std::nullopt;
}

// The lowest memory limit of a control group and its ancestors. A group without a limit says "max".
std::uint64_t limit_of_group(const std::string& mount, std::string group, std::string_view name) {
  for (std::uint64_t least = unlimited;; group.resize(group.rfind('/'))) {
    std::ifstream file(fmt::format("{}{}/{}", mount, group, name));
    if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    if (!group.starts_with('/')) return least;
  }
}

// A line is "0::/group" in version 2 of control groups, and "4:memory:/group" in version 1.
std::uint64_t limit_of_groups(const std::string& root) {
  std::ifstream file(root + "/proc/self/cgroup");
  const std::string mount = root + "/sys/fs/cgroup";
  std::uint64_t least = unlimited;
  for (std::string id, controllers, group;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group);) {
    if (controllers.empty()) least = std::min(least, limit_of_group(mount, group, "memory.max"));
    if (controllers == "memory") {
      least = std::min(least, limit_of_group(mount + "/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

std::string describe_size(std::uint64_t bytes) {
  return bytes >> 30 == 0 ? fmt::format("{} MiB", bytes >> 20) : fmt::format("{:.1f} GiB", 0x1p-30L * bytes);
}

}  // namespace

std::uint64_t available_host_memory(const std::string& root) {
  const auto left_of = [&](std::uint64_t limit, const std::string& usage) {
    return limit - std::min(limit, bytes_under(usage, root + "/proc/self/status").value_or(0));
  };
  rlimit addresses{.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  const std::string meminfo = root + "/proc/meminfo";
  const auto free = bytes_under("MemAvailable:", meminfo);
  return std::min({free ? *free + bytes_under("SwapFree:", meminfo).value_or(0) : unlimited,
                   left_of(limit_of_groups(root), "RssAnon:"), left_of(addresses.rlim_cur, "VmSize:")});
}

void require_host_memory(std::uint64_t bytes, std::string_view what) {
  if (bytes < least_worth_asking) return;
  if (const std::uint64_t available = available_host_memory(); bytes > available) {
    throw Error(ErrorKind::io, fmt::format("{} takes {} of memory, but the host has {} to spare", what,
                                           describe_size(bytes), describe_size(available)));
  }
}

}  // namespace ptxemu::support

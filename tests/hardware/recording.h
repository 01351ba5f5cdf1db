// A recording is a text file with a line for each probe: the digest of its results, a space, and its name.
#pragma once

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace ptxemu::test {

inline std::uint32_t digest_of(std::span<const std::byte> bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

inline std::string recorded_line(std::string_view name, std::span<const std::uint64_t> results) {
  return fmt::format("{:08x} {}", digest_of(std::as_bytes(results)), name);
}

// A family's lines, by their probes' names.
inline std::map<std::string, std::string> recording_of(std::string_view family) {
  std::ifstream file(fmt::format("{}/tests/hardware/recordings/{}.txt", PTXEMU_SOURCE_DIR, family));
  std::map<std::string, std::string> lines;
  for (std::string line; std::getline(file, line);) lines[line.substr(line.find(' ') + 1)] = line;
  return lines;
}

}  // namespace ptxemu::test

// Running the command line inside a test.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/command_line.h"

namespace ptxemu::cli {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline const std::string blur = PTXEMU_SOURCE_DIR "/examples/blur/launch.json";
inline const std::string blur_ptx = PTXEMU_SOURCE_DIR "/examples/blur/blur.ptx";
inline const std::string saxpy = PTXEMU_SOURCE_DIR "/examples/saxpy/launch.json";
inline const std::string saxpy_ptx = PTXEMU_SOURCE_DIR "/examples/saxpy/saxpy.ptx";

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

inline Outcome ptxemu(const Words& words) {
  std::ostringstream out;
  std::ostringstream err;
  const int code = run_command_line(words, {out}, {err});
  return {code, out.str(), err.str()};
}

// Standard output must be one valid object, whose status goes with the exit code.
inline Json report_of(Words words, int code = 0) {
  words.emplace_back("--json");
  const Outcome outcome = ptxemu(words);
  EXPECT_EQ(outcome.code, code) << outcome.out;
  Json report = Json::parse(outcome.out);
  EXPECT_EQ(report["status"], (Words{"ok", "mismatch", "error", "fault", "inconclusive"}).at(code));
  EXPECT_EQ(report.contains("error"), code != 0);
  return report;
}

}  // namespace ptxemu::cli

#include "workload/tools.h"

#include "support/process.h"

namespace ptxemu::workload {

std::string ToolRun::complaint() const {
  const std::size_t found = std::min(output.find("error"), output.find("fatal"));
  const std::size_t start = found == std::string::npos ? 0 : output.rfind('\n', found) + 1;
  return output.substr(start, output.find('\n', start) - start);
}

ToolRun run_tool(std::vector<std::string> words) {
  constexpr std::uint64_t largest_output = 1 << 30;
  const support::TemporaryDirectory directory;
  // A hosted program's environment would load the replacement libraries into the tool.
  const support::ProcessEnd end = support::run_process(
      std::move(words),
      {.environment = {"LD_PRELOAD=", "LD_AUDIT="}, .output = directory / "log", .errors_to_output = true});
  return {end.exit_code == 0, support::read_file(directory / "log", largest_output)};
}

void write_for_tool(const support::Path& file, std::string_view bytes) {
  support::OutputFile output(file, {});
  output.write(bytes);
  output.commit();
}

}  // namespace ptxemu::workload

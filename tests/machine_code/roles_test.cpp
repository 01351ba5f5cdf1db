// The registers that each instruction reads and writes are those that `nvdisasm -plr` marks.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string.hpp>
#include <set>

#include "isa/machine_code.h"
#include "tests/helpers/nvidia_tools.h"
#include "workload/tools.h"

namespace ptxemu::test {
namespace {

// "reads R4", "writes UP0".
using Uses = std::set<std::string>;

// The table beside the code has a pane for each kind of register, whose columns are numbered from top to bottom.
class LifeRanges {
 public:
  explicit LifeRanges(const std::string& listing) {
    std::vector<std::string> lines;
    boost::split(lines, listing, boost::is_any_of("\n"));
    for (const std::string& line : lines) {
      if (const std::size_t label = line.find(".section\t.text."); label != std::string::npos)
        section_ = line.substr(label + 15, line.find(',') - label - 15);
      const std::size_t table = line.rfind("// |");
      if (table == std::string::npos) continue;
      const std::string row = line.substr(table);
      const std::size_t offset = line.find("/*");
      if (offset < table) {
        add_instruction(std::stoul(line.substr(offset + 2), nullptr, 16), row);
      } else if (line.find_first_not_of(' ') == table) {
        add_heading(row);
      }
    }
  }

  const Uses& at(const std::string& section, std::uint32_t offset) { return uses_[{section, offset}]; }

 private:
  void add_heading(const std::string& row) {
    if (row.find("GPR") != std::string::npos) {
      titles_ = row;
      numbers_.assign(row.size(), "");
      is_numbered_ = false;
    } else if (!is_numbered_) {
      for (std::size_t column = 0; column < numbers_.size(); ++column) {
        if (std::isdigit(static_cast<unsigned char>(row[column])) != 0) numbers_[column] += row[column];
      }
      is_numbered_ = row.find('#') != std::string::npos;
    }
  }

  void add_instruction(std::uint32_t offset, const std::string& row) {
    static const std::map<std::string, std::string> prefixes{
        {"GPR", "R"}, {"PRED", "P"}, {"UGPR", "UR"}, {"UPRED", "UP"}};
    for (std::size_t column = 0; (column = row.find_first_of("v^x", column)) != std::string::npos; ++column) {
      const std::size_t start = titles_.rfind('|', column) + 1;
      const std::string title = boost::trim_copy(titles_.substr(start, titles_.find('|', column) - start));
      const std::string name = prefixes.at(title) + std::to_string(std::stoi(numbers_[column]));
      if (row[column] != '^') uses_[{section_, offset}].insert("reads " + name);
      if (row[column] != 'v') uses_[{section_, offset}].insert("writes " + name);
    }
  }

  std::string section_;
  std::string titles_;
  std::vector<std::string> numbers_;
  bool is_numbered_ = false;
  std::map<std::pair<std::string, std::uint32_t>, Uses> uses_;
};

Uses uses_of(const isa::Function& function, const isa::Instruction& instruction) {
  Uses uses;
  isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
    const isa::Register& reg = function.registers[id];
    if (reg.physical != isa::true_predicate) uses.insert((role == isa::Role::read ? "reads " : "writes ") + reg.name);
  });
  return uses;
}

// Returns how many instructions it compared.
std::size_t compare_roles(const isa::Module& module) {
  const support::TemporaryDirectory directory;
  workload::write_for_tool(directory / "code.cubin", *module.cubin);
  LifeRanges theirs(
      workload::run_tool({*workload::find_nvdisasm(), "-c", "-plr", "-lrm", "narrow", directory / "code.cubin"})
          .output);
  std::size_t count = 0;
  for (const isa::Function& function : module.functions) {
    if (!function.is_kernel) continue;
    for (const isa::Instruction& instruction : function.body) {
      EXPECT_EQ(instruction.machine->unsupported, "") << instruction.machine->text;
      const std::string_view opcode = instruction.mnemonic.opcode();
      // For a call, it shows all that the callee may change.
      if (opcode == "CALL") continue;
      Uses got = uses_of(function, instruction);
      Uses want = theirs.at(function.name, instruction.machine->offset);
      // It leaves out the predicates that PR stands for, and takes the one that a copy reads to be written too.
      if (opcode == "P2R" || opcode == "R2P")
        std::erase_if(
            got, [&](const std::string& use) { return !want.contains(use) && use.find(" P") != std::string::npos; });
      if (opcode == "LDGSTS") std::erase_if(want, [](const std::string& use) { return use.starts_with("writes P"); });
      EXPECT_EQ(got, want) << instruction.machine->text;
      ++count;
    }
  }
  return count;
}

using Roles = testing::TestWithParam<std::pair<std::string_view, std::uint32_t>>;

TEST_P(Roles, AreThoseThatNvdisasmGives) {
  SKIP_WITHOUT_NVIDIA_TOOLS();
  const auto [group, sm] = GetParam();
  std::size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(support::Path(PTXEMU_SOURCE_DIR) / "tests/corpus" / group)) {
    if (entry.path().extension() != ".ptx") continue;
    SCOPED_TRACE(entry.path());
    count += compare_roles(compiled(support::read_file(entry.path(), 1 << 24), sm).module);
  }
  EXPECT_GT(count, 1000U);
}

INSTANTIATE_TEST_SUITE_P(MachineCode, Roles,
                         testing::Values(std::pair("core", 75U), std::pair("modern", 80U), std::pair("hopper", 90U),
                                         std::pair("modern", 120U)),
                         [](const auto& test) { return fmt::format("{}_sm_{}", test.param.first, test.param.second); });

}  // namespace
}  // namespace ptxemu::test

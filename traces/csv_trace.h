// The register trace as CSV: a row for each 32-bit register that a warp instruction reads or writes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/observer.h"
#include "isa/module.h"
#include "traces/register_file_model.h"

namespace ptxemu::traces {

// Watches launches of an allocated module, and hands its text to a sink in large pieces.
class CsvTrace final : public emulator::Observer {
 public:
  using Sink = std::function<void(std::string_view)>;

  CsvTrace(const isa::Module& module, BankLayout layout, Sink sink);

  void begin_launch(std::uint64_t index) { launch_ = index; }
  void on_instruction(const emulator::WarpEvent& event) override;
  // Hands over the rows that it still holds.
  void flush();

  std::uint64_t rows() const { return rows_; }

 private:
  struct Row {
    std::string text;  // "line,opcode,access,register,"
    std::uint32_t reg = 0;
  };
  // The part of an instruction's rows that is the same each time that it runs.
  struct Rows {
    std::vector<Row> rows;
    bool spill = false;
  };

  Rows rows_of(const isa::Function& function, const isa::Instruction& instruction) const;

  const isa::Module& module_;
  traces::BankLayout layout_;
  Sink sink_;
  std::unordered_map<const isa::Instruction*, Rows> known_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::uint64_t launch_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace ptxemu::traces

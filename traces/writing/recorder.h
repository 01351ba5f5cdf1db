// Turns what allocated code does into the rows of a register trace and of a memory trace.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/machine/observer.h"
#include "traces/filter.h"
#include "traces/register_file_model.h"
#include "traces/writing/listing.h"
#include "traces/writing/table.h"

namespace ptxemu::traces {

class TraceRecorder final : public emulator::Observer {
 public:
  struct Options {
    // Its `kernels` are ignored here, since the caller chooses which launches to record.
    Filter filter;
    bool values = false;
    bool predicates = false;
    bool uniform = false;
    bool is_machine_code = false;
  };
  struct Output {
    Format format = Format::csv;
    Sink* sink = nullptr;
  };

  TraceRecorder(Options options, Output registers, std::optional<Output> memory);

  // The module must last until the launch has ended.
  void begin_launch(std::uint32_t index, const isa::Module& module, BankLayout layout);
  void finish();

  const Listing& listing() const { return listing_; }
  std::uint64_t register_rows() const { return registers_.rows(); }
  std::uint64_t memory_rows() const { return memory_ ? memory_->rows() : 0; }

  emulator::Interests interests() const override;
  void on_instruction(const emulator::WarpEvent& event) override;
  void on_result(const emulator::WarpEvent& event) override;
  void on_access(const emulator::WarpEvent& event, const emulator::AccessEvent& access) override;

 private:
  std::vector<Column> common_columns() const;
  std::vector<Column> register_columns() const;
  std::vector<Column> memory_columns() const;

  // Null if the filter leaves the event out.
  const ListedInstruction* admit(const emulator::WarpEvent& event);
  RowCursor start_row(Table& table, const emulator::WarpEvent& event, const ListedInstruction& listed,
                      char32_t access) const;
  void add_rows(const emulator::WarpEvent& event, const ListedInstruction& listed, bool writes);

  Options options_;
  Listing listing_;
  Table registers_;
  std::optional<Table> memory_;

  std::uint32_t launch_ = 0;
  const isa::Module* module_ = nullptr;
  BankLayout layout_;
  // The function of the latest event, and where it starts in the listing.
  const isa::Function* function_ = nullptr;
  std::uint32_t function_start_ = 0;
};

}  // namespace ptxemu::traces

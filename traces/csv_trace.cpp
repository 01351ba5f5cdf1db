#include "traces/csv_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "isa/allocated_form.h"
#include "traces/register_accesses.h"

namespace ptxemu::traces {
namespace {

constexpr std::string_view header = "launch,sm,warp,block,step,line,opcode,access,register,bank,mask,spill\n";
constexpr std::size_t buffer_size = 1 << 18;
constexpr std::size_t longest_field = 21;  // a 64-bit number and its comma

char* put_field(char* out, std::uint64_t value) {
  out = std::to_chars(out, out + longest_field, value).ptr;
  *out = ',';
  return out + 1;
}

char* put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// "mask,spill\n"
std::array<char, 11> ending_of(std::uint32_t mask, bool spill) {
  std::array<char, 11> text{};
  for (int digit = 0; digit < 8; ++digit) text[digit] = "0123456789abcdef"[(mask >> (28 - 4 * digit)) & 15];
  put(&text[8], spill ? ",1\n" : ",0\n");
  return text;
}

}  // namespace

CsvTrace::CsvTrace(const isa::Module& module, BankLayout layout, Sink sink)
    : module_(module), layout_(layout), sink_(std::move(sink)), buffer_(buffer_size) {
  sink_(header);
}

CsvTrace::Rows CsvTrace::rows_of(const isa::Function& function, const isa::Instruction& instruction) const {
  Rows result{.spill = isa::is_spill_code(module_, function, instruction)};
  for (const RegisterAccess& access : accesses_of(module_, function, instruction).registers) {
    result.rows.push_back({fmt::format("{},{},{},{},", instruction.input_line(), instruction.mnemonic.text(),
                                       access.is_write ? 'W' : 'R', access.reg),
                           access.reg});
  }
  return result;
}

void CsvTrace::on_instruction(const emulator::WarpEvent& event) {
  if (event.mask == 0) return;
  const auto [entry, is_new] = known_.try_emplace(event.instruction);
  Rows& known = entry->second;
  if (is_new) known = rows_of(*event.function, *event.instruction);

  std::array<char, 5 * longest_field> place;
  char* place_end = place.data();
  for (const std::uint64_t field :
       {launch_, std::uint64_t{event.sm}, std::uint64_t{event.warp}, event.block, event.step}) {
    place_end = put_field(place_end, field);
  }
  const auto ending = ending_of(event.mask, known.spill);

  for (const Row& row : known.rows) {
    const std::size_t longest = place.size() + row.text.size() + longest_field + ending.size();
    if (used_ + longest > buffer_.size()) {
      flush();
      buffer_.resize(std::max(buffer_.size(), longest));
    }
    char* out = put(&buffer_[used_], {place.data(), place_end});
    out = put_field(put(out, row.text), layout_.bank_of(event.warp, row.reg));
    used_ = put(out, {ending.data(), ending.size()}) - buffer_.data();
  }
  rows_ += known.rows.size();
}

void CsvTrace::flush() {
  sink_({buffer_.data(), used_});
  used_ = 0;
}

}  // namespace ptxemu::traces

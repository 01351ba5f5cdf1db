#include "isa/sass/listing.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "isa/machine_code.h"

namespace ptxemu::isa::sass {
namespace {

using Kind = ListedOperand::Kind;

constexpr std::string_view blanks = " \t\r";

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) { skip_blanks(); }

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  bool at_digit() const { return !at_end() && std::isdigit(static_cast<unsigned char>(rest_.front())) != 0; }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    advance(prefix.size());
    return true;
  }
  void expect(std::string_view prefix) {
    if (!take(prefix)) fail();
  }
  std::string_view take_until(std::string_view stops) { return advance(rest_.find_first_of(stops)); }

  template <class T>
  T take_number(int base) {
    T number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number, base);
    if (error != std::errc{}) fail();
    advance(static_cast<std::size_t>(end - rest_.data()));
    return number;
  }

  [[noreturn]] void fail() const {
    throw support::Error(support::ErrorKind::unsupported, fmt::format("'{}' is of no known form", rest_.substr(0, 60)));
  }

 private:
  std::string_view advance(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    skip_blanks();
    return taken;
  }
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size())); }

  std::string_view rest_;
};

// Operands.

constexpr std::string_view word_ends = " ,.[]|+()";

Mnemonic::Words take_suffixes(Cursor& text) {
  Mnemonic::Words suffixes;
  while (text.take(".")) suffixes.push_back(text.take_until(word_ends));
  return suffixes;
}

std::optional<ListedRegister> register_named(std::string_view name) {
  const bool is_uniform = name.starts_with('U');
  if (is_uniform) name.remove_prefix(1);
  const bool is_predicate = name.starts_with('P');
  if (name.size() < 2 || !(is_predicate || name.starts_with('R'))) return std::nullopt;
  name.remove_prefix(1);

  using enum RegisterClass;
  ListedRegister reg{
      .place = {is_predicate ? (is_uniform ? uniform_predicate : predicate) : (is_uniform ? uniform : general)},
      .is_fixed = name == (is_predicate ? "T" : "Z")};
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), reg.place.number);
  const bool is_numbered = error == std::errc{} && end == name.data() + name.size() &&
                           reg.place.number < (reg.place.is_predicate() ? 7 : 255);
  return reg.is_fixed || is_numbered ? std::optional(reg) : std::nullopt;
}

ListedRegister take_register(Cursor& text) {
  std::optional<ListedRegister> reg = register_named(text.take_until(word_ends));
  if (!reg) text.fail();
  reg->suffixes = take_suffixes(text);
  return *std::move(reg);
}

// What follows "[": registers and an offset, joined by "+".
void take_sum(Cursor& text, ListedOperand& operand) {
  do {
    const bool minus = text.take("-");
    if (text.take("0x")) {
      const auto magnitude = std::int64_t{text.take_number<std::uint32_t>(16)};
      operand.integer = minus ? -magnitude : magnitude;
    } else if (!minus) {
      operand.registers.push_back(take_register(text));
    }
  } while (text.take("+"));
  text.expect("]");
}

// What follows "32@".
void take_relocation(Cursor& text, ListedOperand& operand) {
  operand.kind = Kind::relocation;
  operand.is_high_word = text.take("hi(");
  if (!operand.is_high_word) text.expect("lo(");
  const bool is_sum = text.take("(");
  operand.name = text.take_until(" )");
  if (is_sum) {
    text.expect("+");
    if (text.take("0x")) {
      operand.integer = text.take_number<std::uint32_t>(16);
    } else {
      operand.label = text.take_until("@");
      text.expect("@srel");
    }
    text.expect(")");
  }
  text.expect(")");
}

bool take_real(Cursor& text, ListedOperand& operand) {
  Cursor after = text;
  const std::string_view word = after.take_until(" ,");
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), operand.real);
  if (word == "QNAN" || word == "SNAN") {
    operand.real = std::nan("");
  } else if (error != std::errc{} || end != word.data() + word.size()) {
    return false;
  }
  operand.kind = Kind::real;
  if (std::exchange(operand.minus, false)) operand.real = -operand.real;
  text = after;
  return true;
}

void take_value(Cursor& text, ListedOperand& operand) {
  if (text.take("0x")) {
    operand.kind = Kind::integer;
    const auto magnitude = text.take_number<std::uint64_t>(16);
    operand.integer = static_cast<std::int64_t>(std::exchange(operand.minus, false) ? 0 - magnitude : magnitude);
  } else if (text.take("32@")) {
    take_relocation(text, operand);
  } else if (text.take("`(")) {
    operand.kind = Kind::label;
    operand.name = text.take_until(")");
    text.expect(")");
  } else if (text.take("c[0x")) {
    operand.kind = Kind::constant;
    operand.bank = text.take_number<std::uint32_t>(16);
    text.expect("]");
    text.expect("[");
    take_sum(text, operand);
  } else if (text.take("desc[") || text.take("gdesc[")) {
    operand.kind = Kind::address;
    operand.descriptor = take_register(text);
    text.expect("]");
    if (text.take("[")) take_sum(text, operand);
  } else if (text.take("[")) {
    operand.kind = Kind::address;
    take_sum(text, operand);
  } else if (text.take("{")) {
    operand.name = text.take_until("}");
    text.expect("}");
  } else if (!take_real(text, operand)) {
    operand.name = text.take_until(word_ends);
    if (operand.name.empty()) text.fail();
    if (const std::optional<ListedRegister> reg = register_named(operand.name)) {
      operand.kind = Kind::reg;
      operand.registers = {*reg};
    }
  }
}

ListedOperand take_operand(Cursor& text) {
  ListedOperand operand;
  operand.minus = text.take("-");
  text.take("+");
  operand.inverted = text.take("~") || text.take("!");
  operand.absolute = text.take("|");
  take_value(text, operand);
  operand.suffixes = take_suffixes(text);
  if (operand.absolute) text.expect("|");
  for (const std::string_view suffix : take_suffixes(text)) operand.suffixes.push_back(suffix);

  const auto reuse = std::ranges::find(operand.suffixes, "reuse");
  operand.reused = reuse != operand.suffixes.end();
  if (operand.reused) operand.suffixes.erase(reuse);
  return operand;
}

// Lines.

class ListingParser {
 public:
  void parse_line(std::string_view line, std::uint32_t number) {
    Cursor text(line);
    if (text.take(".target")) {
      listing_.target = text.take_until(blanks);
    } else if (text.take(".section") && !text.take("flags") && !text.take("info")) {
      listing_.sections.push_back({.name = text.take_until(",")});
      next_ = {};
    } else if (text.take("//## File")) {
      parse_location(text);
    } else if (listing_.sections.empty()) {
      return;
    } else if (text.take("/*")) {
      parse_instruction(text, line, number);
    } else if (const std::string_view word = text.take_until(blanks); word.ends_with(':') && text.at_end()) {
      section().labels[word.substr(0, word.size() - 1)] = next_offset();
    }
  }

  Listing finish() && { return std::move(listing_); }

 private:
  ListedSection& section() { return listing_.sections.back(); }
  std::uint32_t next_offset() {
    return static_cast<std::uint32_t>(section().instructions.size()) * machine_instruction_size;
  }

  static ListedLine take_line(Cursor& text) {
    text.expect("\"");
    const std::string_view file = text.take_until("\"");
    text.expect("\", line");
    return {file, text.take_number<std::uint32_t>(10)};
  }

  // Inlined code has a comment for each level, the innermost first.
  void parse_location(Cursor& text) {
    const ListedLine place = take_line(text);
    if (place.file.starts_with(".nv_debug_ptx_txt")) {
      next_.ptx_line = place.line;
    } else if (std::exchange(has_new_source_, true)) {
      next_.inlined_at = place;
    } else {
      next_.source = place;
      next_.inlined_at = text.take("inlined at") ? take_line(text) : ListedLine{};
    }
  }

  static void parse_annotation(Cursor text, ListedInstruction& instruction) {
    instruction.is_spill = text.take("SpillRefill");
    if (!text.take("BRANCH_TARGETS")) return;
    do {
      instruction.targets.push_back(text.take_until(",\""));
    } while (text.take(","));
  }

  void parse_instruction(Cursor& text, std::string_view line, std::uint32_t number) {
    ListedInstruction instruction = next_;
    has_new_source_ = false;
    instruction.offset = text.take_number<std::uint32_t>(16);
    if (instruction.offset != next_offset()) text.fail();
    text.expect("*/");

    std::string_view code = text.take_until(";");
    constexpr std::string_view annotation = "(*\"";
    if (const std::size_t start = code.find(annotation); start != std::string_view::npos) {
      parse_annotation(Cursor(code.substr(start + annotation.size())), instruction);
      code = code.substr(0, start);
    }
    instruction.text = code.substr(0, code.find_last_not_of(blanks) + 1);

    Cursor parts(instruction.text);
    if (parts.take("@")) instruction.guard = take_operand(parts);
    instruction.mnemonic = parts.take_until(blanks);
    if (instruction.mnemonic.empty()) parts.fail();
    instruction.operands = parts.rest();
    instruction.span = {number, static_cast<std::uint32_t>(instruction.mnemonic.data() - line.data() + 1),
                        static_cast<std::uint32_t>(instruction.mnemonic.size())};
    section().instructions.push_back(std::move(instruction));
  }

  Listing listing_;
  ListedInstruction next_;  // holds the lines that are in force
  bool has_new_source_ = false;
};

}  // namespace

Listing parse_listing(const support::Source& source, std::size_t start, std::size_t size) {
  ListingParser parser;
  std::string_view rest = std::string_view(source.text).substr(start, size);
  for (auto number =
           static_cast<std::uint32_t>(1 + std::ranges::count(std::string_view(source.text).substr(0, start), '\n'));
       !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    try {
      parser.parse_line(line, number);
    } catch (const support::Error& error) {
      throw support::Error(source.diagnose(support::ErrorKind::unsupported, {.line = number},
                                           fmt::format("cannot read nvdisasm's listing: {}", error.what())));
    }
  }
  return std::move(parser).finish();
}

std::vector<ListedOperand> parse_operands(std::string_view text) {
  std::vector<ListedOperand> operands;
  // A comma is sometimes left out.
  for (Cursor rest(text); !rest.at_end(); rest.take(",")) operands.push_back(take_operand(rest));
  return operands;
}

}  // namespace ptxemu::isa::sass

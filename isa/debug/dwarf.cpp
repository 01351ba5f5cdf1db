// Walking the entries of .debug_info for variables, their names and their locations.
#include "isa/debug/dwarf.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "isa/debug/section_reader.h"

namespace ptxemu::isa {
namespace {

// DW_TAG_*, DW_AT_*, DW_FORM_* and DW_OP_*, as far as they are needed.
enum class Tag : std::uint64_t { formal_parameter = 0x05, subprogram = 0x2e, variable = 0x34 };
enum class Attribute : std::uint64_t {
  location = 0x02,
  name = 0x03,
  low_pc = 0x11,
  abstract_origin = 0x31,
  decl_file = 0x3a,
  decl_line = 0x3b,
};
// clang-format off
enum class Encoding : std::uint64_t {
  addr = 0x01, block2 = 0x03, block4, data2, data4, data8, string, block, block1, data1, flag, sdata, strp, udata,
  ref_addr, ref1, ref2, ref4, ref8, ref_udata, sec_offset = 0x17, exprloc, flag_present, ref_sig8 = 0x20,
};
// clang-format on
enum class Operation : std::uint64_t { addr = 0x03, plus_uconst = 0x23, regx = 0x90 };

struct Abbreviation {
  Tag tag{};
  std::vector<std::pair<Attribute, Encoding>> attributes;
};

// An attribute's value. Its encoding says which member is set.
struct AttributeValue {
  DebugValue value;
  std::string text;
  std::optional<SectionReader> block;
};

// A register's number spells its name in ASCII, high byte first.
std::string register_named_by(std::uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number & 0xff));
  return name;
}

class DwarfReader {
 public:
  explicit DwarfReader(std::span<const DebugSection> sections)
      : allowance_(sections),
        info_(sections, ".debug_info", allowance_),
        abbreviations_(sections, ".debug_abbrev", allowance_),
        locations_(sections, ".debug_loc", allowance_),
        strings_(sections, ".debug_str", allowance_) {}

  std::vector<DebugVariable> run() && {
    bool intact = true;
    for (SectionReader units(info_, 0); intact && !units.at_end();) intact = read_unit(units);
    name_inlined_copies();
    std::vector<DebugVariable> located;
    for (auto& [offset, variable] : variables_) {
      if (!variable.name.empty() && (variable.address || !variable.registers.empty())) {
        located.push_back(std::move(variable));
      }
    }
    return located;
  }

 private:
  bool read_unit(SectionReader& units) try {
    unit_ = units.offset();
    SectionReader unit = units.part(units.number(4));
    version_ = unit.number(2);
    if (version_ < 2 || version_ > 4) return false;
    const std::map<std::uint64_t, Abbreviation> table = read_abbreviations(abbreviations_.offset_of(unit.value(4)));
    address_bytes_ = static_cast<std::uint8_t>(unit.number(1));
    if (address_bytes_ == 0) return false;
    while (!unit.at_end()) {
      const std::uint64_t offset = unit.offset();
      const std::uint64_t code = unit.leb128();
      if (code == 0) continue;  // the end of a list of children
      if (!table.contains(code)) return false;
      read_entry(unit, offset, table.at(code));
    }
    return true;
  } catch (const MalformedDebugSection&) {
    return false;
  }

  // An inlined copy of a variable has only a location; its name and line come from its abstract origin.
  void name_inlined_copies() try {
    for (const auto& [copy, origin] : origins_) {
      if (!variables_.contains(origin)) continue;
      const DebugVariable& declared = variables_[origin];
      DebugVariable& inlined = variables_[copy];
      allowance_.spend(declared.name.size());
      std::tie(inlined.name, inlined.file, inlined.line) = std::tie(declared.name, declared.file, declared.line);
    }
  } catch (const MalformedDebugSection&) {
    return;
  }

  std::map<std::uint64_t, Abbreviation> read_abbreviations(std::uint64_t offset) const {
    std::map<std::uint64_t, Abbreviation> table;
    SectionReader reader(abbreviations_, offset);
    while (const std::uint64_t code = reader.at_end() ? 0 : reader.leb128()) {
      Abbreviation& abbreviation = table[code] = {.tag = Tag{reader.leb128()}};
      reader.number(1);  // whether it has children
      while (const std::uint64_t attribute = reader.leb128()) {
        const auto encoding = Encoding{reader.leb128()};
        if (encoding != Encoding::flag_present) abbreviation.attributes.emplace_back(Attribute{attribute}, encoding);
      }
      reader.leb128();
    }
    return table;
  }

  void read_entry(SectionReader& unit, std::uint64_t offset, const Abbreviation& abbreviation) {
    const bool is_variable = abbreviation.tag == Tag::variable || abbreviation.tag == Tag::formal_parameter;
    DebugVariable variable;
    for (const auto& [attribute, encoding] : abbreviation.attributes) {
      AttributeValue field = read_field(unit, encoding);
      if (abbreviation.tag == Tag::subprogram && attribute == Attribute::low_pc) function_label_ = field.value.label;
      if (!is_variable) continue;
      const std::uint64_t number = field.value.number;
      switch (attribute) {
        case Attribute::name: variable.name = std::move(field.text); break;
        case Attribute::decl_file: variable.file = static_cast<std::uint32_t>(number); break;
        case Attribute::decl_line: variable.line = static_cast<std::uint32_t>(number); break;
        case Attribute::abstract_origin:
          origins_[offset] = number + (encoding == Encoding::ref_addr ? 0 : unit_);
          break;
        case Attribute::location: read_location(field, variable); break;
        default: break;
      }
    }
    if (!is_variable) return;
    allowance_.spend(function_label_.size());
    variable.function_label = function_label_;
    variables_[offset] = std::move(variable);
  }

  AttributeValue read_field(SectionReader& unit, Encoding encoding) const {
    using enum Encoding;
    switch (encoding) {
      case data1:
      case ref1:
      case flag: return {unit.value(1)};
      case data2:
      case ref2: return {unit.value(2)};
      case data4:
      case ref4:
      case sec_offset: return {unit.value(4)};
      case data8:
      case ref8:
      case ref_sig8: return {unit.value(8)};
      case addr: return {unit.value(address_bytes_)};
      case ref_addr: return {unit.value(version_ == 2 ? address_bytes_ : 4)};
      case sdata:
      case udata:
      case ref_udata: return {{.number = unit.leb128()}};
      case string: return {.text = unit.string()};
      case strp: return {.text = SectionReader(strings_, strings_.offset_of(unit.value(4))).string()};
      case block1: return {.block = unit.part(unit.number(1))};
      case block2: return {.block = unit.part(unit.number(2))};
      case block4: return {.block = unit.part(unit.number(4))};
      case block:
      case exprloc: return {.block = unit.part(unit.leb128())};
      default: throw MalformedDebugSection();
    }
  }

  // One expression, or a list of them, each with the range of code where it holds.
  void read_location(const AttributeValue& field, DebugVariable& variable) const {
    if (field.block) {
      read_expression(*field.block, variable);
      return;
    }
    SectionReader list(locations_, locations_.offset_of(field.value));
    const DebugValue zero{.bytes = address_bytes_};
    while (true) {
      const DebugValue begin = list.value(address_bytes_);
      if (list.value(address_bytes_) == zero && begin == zero) return;
      read_expression(list.part(list.number(2)), variable);
    }
  }

  void read_expression(SectionReader expression, DebugVariable& variable) const {
    if (expression.at_end()) return;
    const auto operation = Operation{expression.number(1)};
    if (operation == Operation::regx) {
      variable.registers.push_back(register_named_by(expression.leb128()));
    } else if (operation == Operation::addr) {
      const DebugValue address = expression.value(address_bytes_);
      const bool has_offset = !expression.at_end() && Operation{expression.number(1)} == Operation::plus_uconst;
      variable.address = {address.label, address.number + (has_offset ? expression.leb128() : 0)};
    }
  }

  ReadingAllowance allowance_;
  SectionBytes info_;
  SectionBytes abbreviations_;
  SectionBytes locations_;
  SectionBytes strings_;
  // These are keyed by the offset of their entries.
  std::map<std::uint64_t, DebugVariable> variables_;
  std::map<std::uint64_t, std::uint64_t> origins_;

  // The unit and the function at hand.
  std::uint64_t unit_ = 0;
  std::uint64_t version_ = 0;
  std::uint8_t address_bytes_ = 0;
  std::string function_label_;
};

}  // namespace

std::vector<DebugVariable> debug_variables(std::span<const DebugSection> sections) {
  return DwarfReader(sections).run();
}

}  // namespace ptxemu::isa

#include "emulator/semantics/printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "isa/types.h"

namespace ptxemu::emulator {
namespace {

// A width or precision that is garbage must not exhaust the host.
constexpr int widest_field = 1 << 16;

class Formatter {
 public:
  Formatter(PrintfMemory& memory, std::string_view format, std::uint64_t arguments, std::uint32_t pointer_size)
      : memory_(memory), rest_(format), next_argument_(arguments), pointer_size_(pointer_size) {}

  Printed run() && {
    while (!rest_.empty()) {
      const std::string_view literal = rest_.substr(0, rest_.find('%'));
      printed_.text += literal;
      rest_.remove_prefix(literal.size());
      if (!rest_.empty()) convert();
    }
    return std::move(printed_);
  }

 private:
  struct FieldFormat {
    std::string flags;
    int width = 0;
    int precision = -1;
  };

  std::string_view take_while(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool take(char character) {
    const bool there = rest_.starts_with(character);
    if (there) rest_.remove_prefix(1);
    return there;
  }
  int take_number() {
    if (take('*')) return std::clamp(static_cast<std::int32_t>(argument(4)), -widest_field, widest_field);
    int number = 0;
    for (const char digit : take_while("0123456789")) number = std::min(number * 10 + (digit - '0'), widest_field);
    return number;
  }

  std::uint64_t argument(std::uint32_t size) {
    ++printed_.arguments;
    next_argument_ = isa::round_up(next_argument_, size) + size;
    return memory_.read(next_argument_ - size, size);
  }

  template <class Value>
  void append(const FieldFormat& field, std::string_view conversion, Value value) {
    const std::string specification = "%" + field.flags + "*.*" + std::string(conversion);
    const int size = std::snprintf(nullptr, 0, specification.c_str(), field.width, field.precision, value);
    std::string text(std::max(size, 0), '\0');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), field.width, field.precision, value);
    printed_.text += text;
  }

  void append_integer(const FieldFormat& field, std::string_view length, char conversion) {
    const std::uint32_t size = length == "ll" || length == "j"      ? 8
                               : length.empty() || length[0] == 'h' ? 4
                                                                    : pointer_size_;
    const std::uint32_t unused_bits = 64 - (length == "hh" ? 8 : length == "h" ? 16 : 8 * size);
    const std::uint64_t at_top = argument(size) << unused_bits;
    const std::string wide = std::string("ll") + conversion;
    if (conversion == 'd' || conversion == 'i')
      return append(field, wide, static_cast<long long>(at_top) >> unused_bits);
    append(field, wide, static_cast<unsigned long long>(at_top >> unused_bits));
  }

  void convert() {
    const std::string_view whole = rest_;
    take('%');
    if (take('%')) return printed_.text.push_back('%');
    FieldFormat field{.flags = std::string(take_while("-+ #0")), .width = take_number()};
    if (take('.')) field.precision = take_number();
    const std::string_view length = take_while("hljzt");
    const std::string_view conversion = rest_.substr(0, 1);
    rest_.remove_prefix(conversion.size());

    const auto is_one_of = [&](std::string_view letters) {
      return !conversion.empty() && letters.find(conversion) != letters.npos;
    };
    if (is_one_of("diouxX")) {
      append_integer(field, length, conversion[0]);
    } else if (is_one_of("eEfFgGaA")) {
      append(field, conversion, std::bit_cast<double>(argument(8)));
    } else if (conversion == "c") {
      append({field.flags, field.width}, "c", static_cast<int>(argument(4)));
    } else if (conversion == "s") {
      append(field, "s",
             memory_.read_string(argument(pointer_size_), static_cast<std::size_t>(field.precision)).c_str());
    } else if (conversion == "p") {
      const auto pointer = static_cast<unsigned long long>(argument(pointer_size_));
      pointer == 0 ? append({field.flags, field.width}, "s", "(nil)")
                   : append({field.flags + "#", field.width}, "llx", pointer);
    } else {
      printed_.text += whole.substr(0, whole.size() - rest_.size());
    }
  }

  PrintfMemory& memory_;
  std::string_view rest_;
  std::uint64_t next_argument_;
  std::uint32_t pointer_size_;
  Printed printed_;
};

}  // namespace

std::string PrintfMemory::read_string(std::uint64_t address, std::size_t most) {
  if (address == 0) return "(null)";
  std::string text;
  while (text.size() < most) {
    const auto character = static_cast<char>(read(address + text.size(), 1));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

Printed format_printf(PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments, std::uint32_t pointer_size) {
  return Formatter(memory, memory.read_string(format), arguments, pointer_size).run();
}

}  // namespace ptxemu::emulator

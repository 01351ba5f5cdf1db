// Writing a function's body from patterns, on registers that are picked at random.
#include "tests/helpers/random/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace ptxemu::test {
namespace {

// In both patterns {0} is the register. %sum is always written, and differs from thread to thread.
struct RegisterKind {
  char letter;
  std::string_view type;
  std::string_view first_write;
  std::string_view observation;  // leaves a word in $0
};

constexpr auto kinds = std::to_array<RegisterKind>({
    {'p', "pred", "setp.lt.u32 {0}, %sum, $k", "selp.u32 $0, 5, 9, {0}"},
    {'b', "b8", "cvt.u8.u32 {0}, %sum", "cvt.u32.u8 $0, {0}"},
    {'h', "b16", "cvt.u16.u32 {0}, %sum", "cvt.u32.u16 $0, {0}"},
    {'r', "b32", "mad.lo.u32 {0}, %sum, $k, $k", "mov.b32 $0, {0}"},
    {'d', "b64", "mul.wide.u32 {0}, %sum, $k", "mov.b64 {{$1, $2}}, {0}; sub.u32 $0, $1, $2"},
    {'q', "b128", "mul.wide.u32 $5, %sum, $k; not.b64 $6, $5; mov.b128 {0}, {{$5, $6}}",
     "mov.b128 {{$5, $6}}, {0}; sub.u64 $5, $5, $6; mov.b64 {{$1, $2}}, $5; sub.u32 $0, $1, $2"},
});

const RegisterKind& kind_of(char letter) { return *std::ranges::find(kinds, letter, &RegisterKind::letter); }

}  // namespace

std::string_view type_of_letter(char letter) { return kind_of(letter).type; }

void BodyWriter::write(std::string_view pattern, bool guarded) {
  std::map<char, std::string> temporaries;
  // A source that has to be made first then comes before the whole pattern, not inside a carry chain or a call.
  std::string text;
  for (std::size_t start = 0, end = 0; start < pattern.size(); start = end + 2) {
    end = std::min(pattern.find("; ", start), pattern.size());
    const std::string guard = guarded ? expand(rng_.one_in(2) ? "@$p " : "@!$p ", temporaries, guarded) : "";
    text += fmt::format("  {}{};\n", guard, expand(pattern.substr(start, end - start), temporaries, guarded));
    ++instructions_;
  }
  body_ += text;
}

std::string BodyWriter::expand(std::string_view instruction, std::map<char, std::string>& temporaries, bool guarded) {
  std::string text;
  std::vector<std::string> results;
  for (std::size_t i = 0; i < instruction.size(); ++i) {
    if (instruction[i] != '$') {
      text += instruction[i];
      continue;
    }
    const char letter = instruction[++i];
    if (std::isdigit(letter) != 0) {
      if (!temporaries.contains(letter)) temporaries[letter] = new_register(letter < '5' ? 'r' : 'd');
      text += temporaries[letter];
    } else if (std::isupper(letter) != 0) {
      text += results.emplace_back(result(static_cast<char>(std::tolower(letter)), results, guarded));
    } else if (letter == 'k' || letter == 'n' || (letter == 'i' && rng_.one_in(3))) {
      text += std::to_string(letter == 'n' ? rng_.below(32) : rng_.below(UINT32_MAX) | 1);
    } else {
      text += source(letter == 'i' ? 'r' : letter);
    }
  }
  for (const std::string& reg : results) {
    if (reg != "_") offer(reg[1], reg);
  }
  return text;
}

std::string BodyWriter::result(char letter, const std::vector<std::string>& taken, bool guarded) {
  if (!guarded && (pools_[letter].empty() || !rng_.one_in(3))) return new_register(letter);
  std::string old = source(letter);
  if (std::ranges::count(taken, old) == 0) return old;
  return guarded ? "_" : new_register(letter);
}

void BodyWriter::write_label(std::string_view label) { body_ += fmt::format("{}:\n", label); }

void BodyWriter::observe(const std::string& reg) {
  write(fmt::format(fmt::runtime(kind_of(reg[1]).observation), reg) + "; mad.lo.u32 %sum, %sum, 2654435761, $0");
}

void BodyWriter::observe_all() {
  for (const auto& [letter, pool] : Pools(pools_)) {
    for (const std::string& reg : pool) observe(reg);
  }
}

std::string BodyWriter::new_register(char letter) { return fmt::format("%{}{}", letter, counts_[letter]++); }

std::string BodyWriter::new_label() { return fmt::format("L{}", labels_++); }

std::string BodyWriter::source(char letter) {
  if (pools_[letter].empty()) {
    const std::string reg = new_register(letter);
    write(fmt::format(fmt::runtime(kind_of(letter).first_write), reg));
    offer(letter, reg);
  }
  return rng_.pick(pools_[letter]);
}

void BodyWriter::offer(char letter, std::string reg) {
  std::vector<std::string>& pool = pools_[letter];
  if (std::ranges::count(pool, reg) > 0) return;
  if (pool.size() < capacities_.at(letter)) {
    pool.push_back(std::move(reg));
  } else {
    pool[rng_.below(pool.size())] = std::move(reg);
  }
}

std::string BodyWriter::text() const {
  std::string declarations = "  .reg .b32 %sum;\n";
  for (const auto& [letter, count] : counts_) {
    declarations += fmt::format("  .reg .{} %{}<{}>;\n", type_of_letter(letter), letter, count);
  }
  return declarations + body_;
}

}  // namespace ptxemu::test

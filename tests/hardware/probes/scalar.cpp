// Probes of instructions that take values and give values: arithmetic, warp operations and atomics.
#include <fmt/format.h>

#include "tests/hardware/probes/families.h"
#include "tests/hardware/recording.h"

namespace ptxemu::test {
namespace {

using isa::Mnemonic;
using isa::OperandRule;
using isa::Signature;
using isa::Type;

constexpr std::size_t most_per_pattern = 40;

// Whether its bits are known to differ from an H100's on some inputs. docs/semantics.md says how.
bool is_left_out(const Mnemonic& mnemonic, const Signature& signature) {
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return mnemonic.has(word); });
  };
  const bool is_scalar_video = signature.operands[1].selector == isa::Selector::part;
  const bool merges = signature.operands[0].selector == isa::Selector::part;
  if (is_scalar_video) return merges || has_any({"sat", "min", "max", "shr7", "shr15"});
  return has_any({"approx", "full", "rna"}) || mnemonic.text() == "abs.f64" || mnemonic.opcode() == "fns";
}

// Writes the operands of one instruction.
class Operands {
 public:
  Operands(const Mnemonic& mnemonic, ProbeWriter& writer)
      : mnemonic_(mnemonic), writer_(writer), random_(digest_of(std::as_bytes(std::span(mnemonic.text())))) {}

  std::string text(const Signature& signature) {
    std::vector<std::string> operands;
    for (const OperandRule& rule : signature.operands) operands.push_back(operand(rule));
    return fmt::format("{} {};", mnemonic_.text(), fmt::join(operands, ", "));
  }

  // The selectors, signs and constants that were chosen.
  const std::string& choices() const { return choices_; }

 private:
  std::string operand(const OperandRule& rule) {
    if (rule.kind == OperandRule::Kind::address) return "[%d0]";
    if (rule.kind == OperandRule::Kind::vector) {
      std::vector<std::string> elements(rule.count);
      for (std::string& element : elements) element = value(rule);
      return fmt::format("{{{}}}", fmt::join(elements, ", "));
    }
    if (rule.name == "mask" && mnemonic_.has("sync")) return "-1";
    if (!rule.takes_register) return chosen(rule, "", std::to_string(random_() % 256), "");
    // vmad may negate the product or c, but not both.
    const bool minus = rule.takes_minus && !negated_ && random_() % 4 == 0;
    negated_ |= minus;
    const std::string name = value(rule);
    const std::string predicate = rule.predicate_result == isa::Presence::never ? "" : "|" + writer_.result(Type::pred);
    if (rule.selector == isa::Selector::none && !minus) return name + predicate;
    return chosen(rule, minus ? "-" : "", selector(rule), name);
  }

  std::string chosen(const OperandRule& rule, std::string_view sign, std::string_view suffix, std::string_view name) {
    choices_ += fmt::format(" {}{}{}{}", sign, rule.name, name.empty() ? "=" : "", suffix);
    return fmt::format("{}{}{}", sign, name, suffix);
  }

  std::string value(const OperandRule& rule) {
    // A wider register shows how a byte is extended.
    const Type held = rule.takes_wider && isa::bits_of(rule.type) == 8 ? Type::b32 : rule.type;
    if (rule.role == isa::Role::write) return writer_.result(held);
    return writer_.source(held, edges_then_random(rule.type, sources_++));
  }

  std::string selector(const OperandRule& rule) {
    const auto one_of = [&](std::initializer_list<const char*> texts) {
      return texts.begin()[random_() % texts.size()];
    };
    const auto digits = [&](std::string text, int count, int base) {
      for (int i = 0; i < count; ++i) text += std::to_string(random_() % base);
      return text;
    };
    switch (rule.selector) {
      case isa::Selector::none: return "";
      case isa::Selector::part:
        if (rule.role != isa::Role::write && random_() % 2 == 0) return "";
        return one_of({".b0", ".b1", ".b2", ".b3", ".h0", ".h1"});
      case isa::Selector::halves: return digits(".h", 2, 4);
      case isa::Selector::bytes: return digits(".b", 4, 8);
      case isa::Selector::half_mask: return one_of({".h0", ".h1", ".h10"});
      case isa::Selector::byte_mask: return one_of({".b0", ".b21", ".b30", ".b320", ".b3210"});
    }
    return "";
  }

  const Mnemonic& mnemonic_;
  ProbeWriter& writer_;
  Random random_;
  std::string choices_;
  std::uint32_t sources_ = 0;
  bool negated_ = false;
};

Probe probe_of(const Mnemonic& mnemonic, const Signature& signature) {
  ProbeWriter writer;
  Operands operands(mnemonic, writer);
  std::string body = operands.text(signature);
  if (signature.form->effects.reads_carry) {
    body = fmt::format("add.cc.u32 %r1, {}, -1;\n{}",
                       writer.source(Type::u32, [](std::uint32_t, Random& random) { return random() % 2; }), body);
  }
  if (mnemonic.has("cc")) body += fmt::format("\naddc.u32 {}, 0, 0;", writer.result(Type::u32));
  return writer.finish(mnemonic.text() + operands.choices(), body, threads_for_edges);
}

// With no opcodes, takes the whole chapter.
void chapter_probes(std::string_view chapter, const ProbeVisitor& visit,
                    const std::vector<std::string_view>& opcodes = {}, std::size_t most = most_per_pattern) {
  for_each_instruction(chapter, most, [&](const Mnemonic& mnemonic, const Signature& signature) {
    const bool is_wanted = opcodes.empty() || std::ranges::count(opcodes, mnemonic.opcode()) != 0;
    if (is_wanted && !is_left_out(mnemonic, signature)) visit(probe_of(mnemonic, signature));
  });
}

// Each thread has 16 bytes of its own to change.
Probe atomic_probe(const Mnemonic& mnemonic, const Signature& signature) {
  ProbeWriter writer;
  const std::string instruction = Operands(mnemonic, writer).text(signature);
  const Type type = mnemonic.types().front();
  const bool is_shared = mnemonic.space() == isa::Space::shared;
  const std::string cell = is_shared ? ".shared .align 16 .b8 cells[2048]; mov.u32 %r1, %tid.x; mov.u64 %d0, cells; "
                                       "mad.wide.u32 %d0, %r1, 16, %d0;\n"
                                     : "mad.wide.u32 %d0, %t, 16, %common;\n";
  std::string before;
  std::string after;
  const std::string access = fmt::format("{}.b{}", is_shared ? "shared" : "global", isa::bits_of(type));
  for (std::uint32_t i = 0; i < mnemonic.vector_size(); ++i) {
    const std::uint32_t offset = i * isa::bytes_of(type);
    const std::string old = writer.source(type, edges_then_random(type, mnemonic.vector_size() + i));
    before += fmt::format("st.volatile.{} [%d0+{}], {};\n", access, offset, old);
    after += fmt::format("ld.volatile.{} {}, [%d0+{}];\n", access, writer.result(type), offset);
  }
  return writer.finish(mnemonic.text(), cell + before + instruction + after, threads_for_edges,
                       Words(2 * std::size_t{threads_for_edges}));
}

}  // namespace

void integer_probes(const ProbeVisitor& visit) {
  chapter_probes("Integer arithmetic", visit);
  chapter_probes("Logic and shifts", visit);
  chapter_probes("Data movement", visit, {"prmt"});
}

void float_probes(const ProbeVisitor& visit) {
  chapter_probes("Floating point", visit);
  chapter_probes("Half and mixed precision", visit);
}

void comparison_probes(const ProbeVisitor& visit) { chapter_probes("Comparison and selection", visit); }
void conversion_probes(const ProbeVisitor& visit) { chapter_probes("Conversion", visit, {}, every_mnemonic); }
void video_probes(const ProbeVisitor& visit) { chapter_probes("Video", visit, {}, every_mnemonic); }

void warp_probes(const ProbeVisitor& visit) {
  chapter_probes("Data movement", visit, {"shfl"});
  chapter_probes("Synchronization and communication", visit, {"vote", "match", "redux", "elect"});
  chapter_probes("Matrices", visit, {"movmatrix"});
}

void atomic_probes(const ProbeVisitor& visit) {
  for_each_instruction("Synchronization and communication", every_mnemonic,
                       [&](const Mnemonic& mnemonic, const Signature& signature) {
                         const bool is_atomic = mnemonic.opcode() == "atom" || mnemonic.opcode() == "red";
                         // Orders, scopes and cache hints change no value.
                         const auto words = mnemonic.modifiers();
                         const bool is_plain = is_atomic && (words[0] == "global" || words[0] == "shared") &&
                                               !mnemonic.has("L2::cache_hint") && !mnemonic.has("b128");
                         if (is_plain) visit(atomic_probe(mnemonic, signature));
                       });
}

}  // namespace ptxemu::test

// Probes of the tensor cores. Each block has its own kind of matrix.
#include <fmt/format.h>

#include <array>

#include "tests/hardware/probes/families.h"

namespace ptxemu::test {
namespace {

using isa::Mnemonic;
using isa::OperandRule;
using isa::Signature;
using isa::Type;

constexpr std::uint32_t threads = kinds_of_matrix * threads_per_probe_block;

Draw elements_of(Type type) {
  return [type](std::uint32_t thread, Random& random) {
    return matrix_elements(type, thread / threads_per_probe_block, random);
  };
}

Draw metadata_for(Type type) {
  return [type](std::uint32_t, Random& random) { return sparsity_metadata(type, random); };
}

std::string fragment(const OperandRule& rule, auto next_register) {
  std::vector<std::string> registers(std::max(rule.count, 1U));
  for (std::string& name : registers) name = next_register(isa::bits_of(rule.type) == 64 ? Type::b64 : Type::b32);
  return fmt::format("{{{}}}", fmt::join(registers, ", "));
}

std::string source_fragment(ProbeWriter& writer, const OperandRule& rule, Type element) {
  return fragment(rule, [&](Type type) { return writer.source(type, elements_of(element)); });
}

std::string result_fragment(ProbeWriter& writer, const OperandRule& rule) {
  return fragment(rule, [&](Type type) { return writer.result(type); });
}

// For each block in turn, `bytes` of each type.
Words matrices_of(std::initializer_list<Type> types, std::uint32_t bytes) {
  Random random(2);
  Words words;
  for (std::uint32_t kind = 0; kind < kinds_of_matrix; ++kind) {
    for (const Type type : types) {
      for (std::uint32_t i = 0; i < bytes / 8; ++i) words.push_back(matrix_elements(type, kind, random));
    }
  }
  return words;
}

Probe mma_probe(const Mnemonic& mnemonic, const Signature& signature) {
  ProbeWriter writer;
  const auto types = mnemonic.types();
  std::string text = mnemonic.text() + " " + result_fragment(writer, signature.operands[0]);
  for (std::size_t i = 1; i < 4; ++i) text += ", " + source_fragment(writer, signature.operands[i], types[i]);
  if (signature.operands.size() > 4) {
    text += fmt::format(", {}, {}", writer.source(Type::b32, metadata_for(types[1])),
                        signature.operands.back().values.back().last);
  }
  return writer.finish(mnemonic.text(), text + ";", threads);
}

// The layout of a wmma fragment is not defined, so the matrices come from memory, and the result goes through it.
Probe wmma_probe(const Mnemonic& mnemonic, const Signature& signature) {
  constexpr std::uint32_t matrix_bytes = 1024;
  auto types = mnemonic.types();
  if (types.size() == 2) types.insert(types.begin() + 1, 2, Type::f16);
  const auto words = mnemonic.modifiers();
  const auto layout = std::ranges::find_if(words, [](std::string_view word) { return word == "row" || word == "col"; });
  const std::string_view shape =
      *std::find_if(words.begin() + 1, words.end(), [](std::string_view word) { return word.starts_with('m'); });

  std::string body = fmt::format("mad.wide.u32 %d0, %t_block, {}, %common;\n", 4 * matrix_bytes);
  std::array<std::string, 4> fragments;
  std::uint32_t registers = 0;
  for (std::size_t i = 0; i < fragments.size(); ++i) {
    fragments[i] = fragment(signature.operands[i], [&](Type type) {
      body += fmt::format(".reg .{} %f{};", isa::name_of(type), registers);
      return fmt::format("%f{}", registers++);
    });
    if (i == 0) continue;
    body += fmt::format("\nwmma.load.{}.sync.aligned.{}.{}.global.{} {}, [%d0+{}];\n", "dabc"[i],
                        i == 3 ? "col" : layout[i - 1], shape, isa::name_of(types[i]), fragments[i], i * matrix_bytes);
  }
  body += fmt::format("{} {};\n", mnemonic.text(), fmt::join(fragments, ", "));
  // The warps take turns, since they all store the same.
  body += fmt::format(
      "mov.u32 %r1, %tid.x; setp.ge.u32 %p0, %r1, 32; @%p0 bra stored;\n"
      "wmma.store.d.sync.aligned.row.{}.global.{} [%d0], {};\nstored: bar.sync 0;\n",
      shape, isa::name_of(types[0]), fragments[0]);
  ProbeWriter writer;
  body += fmt::format("mad.wide.u32 %d0, %r1, 8, %d0; ld.global.b64 {}, [%d0];", writer.result(Type::b64));
  return writer.finish(mnemonic.text(), body, threads,
                       matrices_of({types[0], types[1], types[2], types[3]}, matrix_bytes));
}

// What the registers of a fragment hold all the same.
Probe wmma_layout_probe(const Mnemonic& mnemonic, const Signature& signature) {
  ProbeWriter writer;
  const std::string body =
      fmt::format("{} {}, [%common];", mnemonic.text(), result_fragment(writer, signature.operands[0]));
  // Each element is its own index, as far as that fits.
  const std::uint32_t bits = std::max(isa::bits_of(mnemonic.types().front()), 8U);
  Words matrix(128);
  for (std::uint32_t i = 0; i < matrix.size() * 64 / bits; ++i) {
    matrix[i * bits / 64] |= std::uint64_t{bits == 8 ? (i + i / 256 * 128) % 256 : i} << i * bits % 64;
  }
  return writer.finish(mnemonic.text(), body, threads_per_probe_block, matrix);
}

// How wgmma finds its factors in shared memory.
struct Tiles {
  static constexpr std::uint32_t bytes = 20480;  // of each

  std::uint32_t span = 16;  // of the swizzle; 16 for none
  std::uint32_t start = 0;
  std::uint32_t base_offset = 0;
  bool transposed = false;

  std::uint64_t descriptor(std::uint32_t first_byte) const {
    const std::uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    const std::uint64_t leading = span == 16 ? 1024 : 32 * span;
    const std::uint64_t stride = 8ULL * span;
    return mode << 62 | std::uint64_t{base_offset} << 49 | stride / 16 << 32 | leading / 16 << 16 |
           (first_byte + start) / 16;
  }
};

Probe wgmma_probe(const Mnemonic& mnemonic, const Signature& signature, const Tiles& tiles) {
  ProbeWriter writer;
  const auto types = mnemonic.types();
  std::vector<std::string> operands;
  bool a_in_registers = false;
  for (const OperandRule& rule : signature.operands) {
    operands.push_back([&]() -> std::string {
      if (rule.name == "d")
        return fragment(rule, [&](Type type) { return writer.source_and_result(type, elements_of(types[0])); });
      if (rule.name == "a") a_in_registers = rule.kind == OperandRule::Kind::vector;
      if (rule.name == "a") return a_in_registers ? source_fragment(writer, rule, types[1]) : "%d1";
      if (rule.name == "b") return "%d2";
      if (rule.name == "metadata") return writer.source(Type::b32, metadata_for(types[1]));
      if (rule.name == "selector") return tiles.span == 64 ? std::to_string(rule.values.back().last) : "0";
      if (rule.name.starts_with("transpose")) return tiles.transposed ? "1" : "0";
      if (rule.name == "scale_d") return tiles.span == 32 ? "0" : "1";
      return tiles.span == (rule.name == "scale_a" ? 64 : 16) ? "-1" : "1";
    }());
  }
  const std::string body = fmt::format(
      R"(.shared .align 1024 .b8 tiles[{0}];
         mad.wide.u32 %d0, %t_block, {0}, %common; mov.u32 %r1, %tid.x; shl.b32 %r1, %r1, 3; mov.u32 %r2, tiles;
   fill: mad.wide.u32 %d3, %r1, 1, %d0; ld.global.b64 %d3, [%d3]; add.u32 %r3, %r2, %r1; st.shared.b64 [%r3], %d3;
         add.u32 %r1, %r1, 1024; setp.lt.u32 %p0, %r1, {0}; @%p0 bra fill;
         fence.proxy.async; bar.sync 0;
         shr.u32 %r2, %r2, 4; cvt.u64.u32 %d0, %r2; add.u64 %d1, %d0, {1:#x}; add.u64 %d2, %d0, {2:#x};
         wgmma.fence.sync.aligned;
         {3} {4};
         wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;)",
      2 * Tiles::bytes, tiles.descriptor(0), tiles.descriptor(Tiles::bytes), mnemonic.text(),
      fmt::join(operands, ", "));
  const std::string name =
      fmt::format("{} a={} span={} start={} base={}{}", mnemonic.text(), a_in_registers ? "registers" : "shared",
                  tiles.span, tiles.start, tiles.base_offset, tiles.transposed ? " transposed" : "");
  return writer.finish(name, body, threads, matrices_of({types[1], types[2]}, Tiles::bytes));
}

}  // namespace

void mma_probes(const ProbeVisitor& visit) {
  for_each_instruction("Matrices", every_mnemonic, [&](const Mnemonic& mnemonic, const Signature& signature) {
    if (mnemonic.opcode() == "mma") visit(mma_probe(mnemonic, signature));
  });
}

void wmma_probes(const ProbeVisitor& visit) {
  for_each_instruction("Matrices", every_mnemonic, [&](const Mnemonic& mnemonic, const Signature& signature) {
    if (mnemonic.text().starts_with("wmma.mma")) visit(wmma_probe(mnemonic, signature));
    if (mnemonic.text().starts_with("wmma.load") && mnemonic.has("global") && signature.operands.size() == 2) {
      visit(wmma_layout_probe(mnemonic, signature));
    }
  });
}

void wgmma_probes(const ProbeVisitor& visit) {
  constexpr auto layouts = std::to_array<Tiles>({{16, 48},
                                                 {32},
                                                 {64},
                                                 {128, 64},
                                                 {128, 384, 3},
                                                 {64, 128, 1},
                                                 {16, 0, 0, true},
                                                 {32, 0, 0, true},
                                                 {64, 0, 0, true},
                                                 {128, 256, 2, true}});
  for_each_instruction("Matrices", every_mnemonic, [&](const Mnemonic& mnemonic, const Signature& signature) {
    if (mnemonic.text().find(".aligned.m64n24k") == std::string::npos) return;
    const bool can_transpose = signature.operands.back().name == "transpose_b";
    for (const Tiles& tiles : layouts) {
      // A sparse product reads 64 bytes along k.
      const bool fits = !mnemonic.has("sp") || tiles.span != 32 || tiles.transposed;
      if (fits && (can_transpose || !tiles.transposed)) visit(wgmma_probe(mnemonic, signature, tiles));
    }
  });
}

}  // namespace ptxemu::test

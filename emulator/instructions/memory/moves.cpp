// mov, which also packs and unpacks.
#include <algorithm>
#include <array>
#include <utility>

#include "emulator/decode/lowering.h"
#include "emulator/instructions/decoders.h"

namespace ptxemu::emulator {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

uint32_t pack_halves(uint16_t a, uint16_t b) { return a | uint32_t{b} << 16; }
uint32_t pack_bytes(uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  return a | uint32_t{b} << 8 | uint32_t{c} << 16 | uint32_t{d} << 24;
}
std::array<uint32_t, 2> unpack_halves(uint32_t word) { return {word & 0xffff, word >> 16}; }
std::array<uint32_t, 4> unpack_bytes(uint32_t word) {
  return {word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24};
}

Slots words_of(const Slots& slots) {
  Slots words;
  for (const Slot slot : slots) append_words(words, slot);
  return words;
}

// The elements that share a word, with `filler` for those that a narrow value lacks.
Slots elements_of_word(const Slots& elements, std::size_t word, std::size_t per_word, Slot filler) {
  Slots group(per_word, filler);
  for (std::size_t i = 0; i < per_word && word * per_word + i < elements.size(); ++i) {
    group[i] = elements[word * per_word + i];
  }
  return group;
}

void emit_pack(Lowering& lowering, const Slots& words, const Slots& elements, std::size_t per_word) {
  const Operation pack = per_word == 2 ? lowering.vectorized<pack_halves>(Primitive::pack)
                                       : lowering.vectorized<pack_bytes>(Primitive::pack);
  const auto group = [&](std::size_t word) { return elements_of_word(elements, word, per_word, lowering.constant(0)); };
  if (words.size() == 1) return lowering.emit(pack, words, group(0));
  Slots packed;
  for (std::size_t word = 0; word < words.size(); ++word) {
    packed.push_back(lowering.temporary());
    lowering.emit(pack, {packed.back()}, group(word));
  }
  lowering.emit_copies(words, packed);
}

void emit_unpack(Lowering& lowering, const Slots& elements, Slots words, std::size_t per_word) {
  const Operation unpack = per_word == 2 ? lowering.vectorized<unpack_halves>(Primitive::unpack)
                                         : lowering.vectorized<unpack_bytes>(Primitive::unpack);
  // The first word's elements may overlap the later words.
  for (std::size_t word = 1; word < words.size(); ++word) {
    const Slot held = lowering.temporary();
    lowering.emit_copy(held, std::exchange(words[word], held));
  }
  for (std::size_t word = 0; word < words.size(); ++word) {
    lowering.emit(unpack, elements_of_word(elements, word, per_word, lowering.temporary()), {words[word]});
  }
}

void decode_mov(Lowering& lowering) {
  lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Slots to = lowering.results(0);
  const Slots from = lowering.sources(1);
  if (to.size() == 1 && from.size() == 1) return lowering.emit_copy(to[0], from[0]);

  const auto element_bits = static_cast<uint32_t>(isa::bits_of(type) / std::max(to.size(), from.size()));
  if (to.size() == from.size() || element_bits >= 32) return lowering.emit_copies(words_of(to), words_of(from));
  if (to.size() == 1) return emit_pack(lowering, words_of(to), from, 32 / element_bits);
  emit_unpack(lowering, to, words_of(from), 32 / element_bits);
}

constexpr auto decoders = std::to_array<Decoder>({{Opcode::mov, decode_mov}});

}  // namespace

Decoders move_decoders() { return decoders; }

}  // namespace ptxemu::emulator

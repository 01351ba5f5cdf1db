// ld, ldu and st.
#include <algorithm>
#include <span>

#include "emulator/instructions/decoders.h"
#include "emulator/instructions/memory/load_store_movers.h"
#include "emulator/instructions/memory/variables_in_rows.h"
#include "emulator/instructions/memory/warp_access.h"

namespace ptxemu::emulator {
namespace {

const Mover& mover_for(const Lowering& lowering, Access access, isa::Type type, std::size_t words) {
  if (words > 8) lowering.unsupported("it is wider than 32 bytes");
  return access == Access::load ? load_mover(lowering.host(), type, words) : store_mover(lowering.host(), type, words);
}

// A register may be wider than the type, and then only its low words take part.
Slots words_of(const Slots& registers, isa::Type type) {
  Slots words;
  for (const Slot slot : registers) append_words(words, slot.part(0, isa::words_of(type)));
  return words;
}

void decode_load(Lowering& lowering) {
  const isa::Space space = lowering.take_space();
  take_ordering(lowering);
  lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Slots registers = lowering.results(0);
  const Slots words = words_of(registers, type);
  if (!emit_load_from_rows(lowering, lowering.operand(1), type, words)) {
    emit_access(lowering, Primitive::load, type, mover_for(lowering, Access::load, type, words.size()),
                lowering.address_in(space, 1), words, {});
  }
  for (const Slot slot : registers) lowering.emit_extension(slot, type);
}

void decode_store(Lowering& lowering) {
  const isa::Space space = lowering.take_space();
  take_ordering(lowering);
  lowering.take_vector_size();
  const isa::Type type = lowering.take_type();
  const Slots words = words_of(lowering.sources(1), type);
  if (emit_store_to_rows(lowering, lowering.operand(0), type, words)) return;

  const Address address = lowering.address_in(space, 0);
  const auto& elements = lowering.operand(1).terms;
  const auto is_sink = [](const isa::Term& term) { return term.as<isa::Sink>() != nullptr; };
  if (std::ranges::none_of(elements, is_sink)) {
    return emit_access(lowering, Primitive::store, type, mover_for(lowering, Access::store, type, words.size()),
                       address, {}, words);
  }
  // A sink leaves its element of memory alone.
  emit_access_check(lowering, address, elements.size() * isa::bytes_of(type), Access::store);
  const std::size_t each = words.size() / elements.size();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (is_sink(elements[i])) continue;
    const std::span data = std::span(words.data(), words.size()).subspan(i * each, each);
    emit_access(lowering, Primitive::store, type, mover_for(lowering, Access::store, type, each),
                address.plus(i * isa::bytes_of(type)), {}, Slots(data.begin(), data.end()));
  }
}

constexpr auto decoders =
    std::to_array<Decoder>({{Opcode::ld, decode_load}, {Opcode::ldu, decode_load}, {Opcode::st, decode_store}});

}  // namespace

Decoders load_store_decoders() { return decoders; }

}  // namespace ptxemu::emulator

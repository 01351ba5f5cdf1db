// Counting, finding and moving bits and bytes.
#include <array>

#include "emulator/instructions/arithmetic/by_type.h"
#include "emulator/instructions/arithmetic/common.h"
#include "emulator/instructions/decoders.h"
#include "emulator/semantics/bitwise.h"

namespace ptxemu::emulator {
namespace {

using BitStrings = Types<std::uint32_t, std::uint64_t>;
using Numbers = Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;

void decode_popc(Lowering& lowering) {
  emit_by_type<BitStrings>(lowering, Primitive::popc, []<class T>() { return &bitwise::popc<T>; });
}

void decode_clz(Lowering& lowering) {
  emit_by_type<BitStrings>(lowering, Primitive::clz, []<class T>() { return &bitwise::clz<T>; });
}

void decode_brev(Lowering& lowering) {
  emit_by_type<BitStrings>(lowering, Primitive::brev, []<class T>() { return &bitwise::brev<T>; });
}

void decode_bfind(Lowering& lowering) {
  const auto pick = []<class T>() { return &bitwise::bfind<T>; };
  lowering.emit(scalar_for<Numbers>(lowering, Primitive::bfind, lowering.take_type(), pick),
                Settings(lowering.take("shiftamt")));
}

void decode_fns(Lowering& lowering) {
  lowering.take_type();
  lowering.emit(Lowering::scalar<bitwise::fns>(Primitive::fns));
}

void decode_bfe(Lowering& lowering) {
  emit_by_type<Numbers>(lowering, Primitive::bfe, []<class T>() { return &bitwise::bfe<T>; });
}

void decode_bfi(Lowering& lowering) {
  emit_by_type<BitStrings>(lowering, Primitive::bfi, []<class T>() { return &bitwise::bfi<T>; });
}

void decode_szext(Lowering& lowering) {
  const Settings excess(take_excess(lowering));
  emit_by_type<WordIntegers>(lowering, Primitive::szext, []<class T>() { return &bitwise::szext<T>; }, excess);
}

void decode_bmsk(Lowering& lowering) {
  lowering.take_type();
  lowering.emit(lowering.vectorized<bitwise::bmsk>(Primitive::bmsk), Settings(take_excess(lowering)));
}

void decode_prmt(Lowering& lowering) {
  lowering.take_type();
  const auto mode = lowering.take_choice<bitwise::PermuteMode>({
      {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
      {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
      {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
      {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
      {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
      {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}},
  });
  if (mode) return lowering.emit(Lowering::scalar<bitwise::prmt_in_mode>(Primitive::prmt_in_mode), Settings(*mode));
  lowering.emit(lowering.vectorized<bitwise::prmt>(Primitive::prmt));
}

}  // namespace

Decoders bit_field_decoders() {
  static constexpr auto decoders = std::to_array<Decoder>({
      {Opcode::popc, decode_popc},
      {Opcode::clz, decode_clz},
      {Opcode::brev, decode_brev},
      {Opcode::bfind, decode_bfind},
      {Opcode::fns, decode_fns},
      {Opcode::bfe, decode_bfe},
      {Opcode::bfi, decode_bfi},
      {Opcode::szext, decode_szext},
      {Opcode::bmsk, decode_bmsk},
      {Opcode::prmt, decode_prmt},
  });
  return decoders;
}

}  // namespace ptxemu::emulator

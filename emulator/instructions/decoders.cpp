// Finds an instruction's decoder among those that this folder's files list.
#include "emulator/instructions/decoders.h"

#include <array>
#include <unordered_map>
#include <vector>

#include "isa/instruction.h"

namespace ptxemu::emulator {
namespace {

// The first decoder that applies is used, so the bulk forms of cp, st and red come before the plain ones.
// clang-format off
constexpr std::array lists = {
    bulk_copy_decoders,
    tensor_map_decoders,
    move_decoders,
    load_store_decoders,
    atomic_decoders,
    address_decoders,
    stack_decoders,
    asynchronous_decoders,
    control_flow_decoders,
    synchronization_decoders,
    warp_decoders,
    integer_decoders,
    carry_decoders,
    logic_decoders,
    bit_field_decoders,
    float_decoders,
    float_sign_decoders,
    approximation_decoders,
    comparison_decoders,
    conversion_decoders,
    video_decoders,
    matrix_product_decoders,
    matrix_transfer_decoders,
    texture_decoders,
    surface_decoders,
    image_query_decoders,
    warpgroup_decoders,
    machine_step_decoders,
};
// clang-format on

auto decoders_by_opcode() {
  std::unordered_map<Opcode, std::vector<const Decoder*>> by_opcode;
  for (const auto list : lists) {
    for (const Decoder& decoder : list()) by_opcode[decoder.opcode].push_back(&decoder);
  }
  return by_opcode;
}

InstructionSet::Decode decoder_for(const isa::Instruction& instruction) {
  static const auto by_opcode = decoders_by_opcode();
  const auto found = by_opcode.find(instruction.opcode);
  if (found == by_opcode.end()) return nullptr;
  for (const Decoder* decoder : found->second) {
    if (decoder->applies == nullptr || decoder->applies(instruction)) return decoder->decode;
  }
  return nullptr;
}

}  // namespace

const InstructionSet ptx{decoder_for, emit_system_function};

}  // namespace ptxemu::emulator

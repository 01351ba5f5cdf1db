// The decoder of each opcode. Each file of this folder lists its own.
#pragma once

#include <span>

#include "emulator/decode/decoding.h"

namespace ptxemu::emulator {

using isa::Opcode;

struct Decoder {
  Opcode opcode = Opcode::unknown;
  void (*decode)(Lowering& lowering) = nullptr;
  // For an opcode with several decoders, such as add, tests whether this one applies. Null means always.
  bool (*applies)(const isa::Instruction& instruction) = nullptr;
};

using Decoders = std::span<const Decoder>;

// arithmetic/
Decoders integer_decoders();
Decoders carry_decoders();
Decoders logic_decoders();
Decoders bit_field_decoders();
Decoders float_decoders();
Decoders float_sign_decoders();
Decoders approximation_decoders();
Decoders comparison_decoders();
Decoders conversion_decoders();
Decoders video_decoders();

// memory/
Decoders move_decoders();
Decoders load_store_decoders();
Decoders atomic_decoders();
Decoders address_decoders();
Decoders stack_decoders();
Decoders asynchronous_decoders();

// control/
Decoders control_flow_decoders();
Decoders synchronization_decoders();
Decoders warp_decoders();

// matrix/
Decoders matrix_product_decoders();
Decoders matrix_transfer_decoders();
Decoders warpgroup_decoders();

// bulk/
Decoders bulk_copy_decoders();
Decoders tensor_map_decoders();

// images/
Decoders texture_decoders();
Decoders surface_decoders();
Decoders image_query_decoders();

// steps/
Decoders machine_step_decoders();

// control/system_calls.cpp
void emit_system_function(ProgramBuilder& builder);

extern const InstructionSet ptx;

}  // namespace ptxemu::emulator

#include "traces/stepper.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "isa/text/printer.h"
#include "memory/element.h"

namespace ptxemu::traces {
namespace {

using emulator::WarpEvent;
using isa::Type;
using isa::TypeKind;

// A register's bits, the low half first.
using Bits = std::array<std::uint64_t, 2>;

std::uint64_t low_bits(std::uint64_t bits, std::uint32_t count) {
  return count < 64 ? bits & ((std::uint64_t{1} << count) - 1) : bits;
}

std::string hex(Bits bits, std::uint32_t count) {
  if (count > 64) return fmt::format("0x{:016x}{:016x}", bits[1], bits[0]);
  return fmt::format("0x{:0{}x}", low_bits(bits[0], count), (count + 3) / 4);
}

std::optional<Type> half_of(Type type) {
  switch (type) {
    case Type::u16x2: return Type::u16;
    case Type::s16x2: return Type::s16;
    case Type::f16x2: return Type::f16;
    case Type::bf16x2: return Type::bf16;
    case Type::f32x2: return Type::f32;
    default: return std::nullopt;
  }
}

std::string show_number(Type type, std::uint64_t bits) {
  // From here on, an integer is likely to be an address.
  constexpr long double large = std::uint64_t{1} << 40;
  bits = low_bits(bits, isa::bits_of(type));
  const long double value = memory::decode(type, bits);
  if (type == Type::f64) return fmt::format("{}", static_cast<double>(value));
  if (isa::kind_of(type) == TypeKind::floating) return fmt::format("{}", static_cast<float>(value));
  return value >= large ? fmt::format("{:#x}", bits) : memory::describe_element(type, bits);
}

std::string show(Type type, Bits bits) {
  if (type == Type::pred) return bits[0] != 0 ? "true" : "false";
  if (type == Type::tf32) return show_number(Type::f32, bits[0]);
  if (const auto half = half_of(type)) {
    return fmt::format("{{{}, {}}}", show_number(*half, bits[0]), show_number(*half, bits[0] >> isa::bits_of(*half)));
  }
  if (type == Type::b64) return fmt::format("{:#x}", bits[0]);
  const bool is_number = std::ranges::count(memory::element_type_names(), isa::name_of(type)) != 0;
  return is_number ? show_number(type, bits[0]) : hex(bits, isa::bits_of(type));
}

// The operand's type says most, unless it is mere bits and the declaration says more.
Type type_of(const isa::Register& reg, const isa::Operand* operand) {
  if (operand == nullptr || reg.type == Type::pred) return reg.type;
  const std::uint32_t width = isa::bits_of(reg.type);
  if (operand->shape == isa::Operand::Shape::address && operand->coordinates == 0) {
    return width == 64 ? Type::b64 : width == 32 ? Type::b32 : reg.type;
  }
  const bool is_data = operand->shape != isa::Operand::Shape::address && operand->shape != isa::Operand::Shape::element;
  const std::uint32_t used = isa::bits_of(operand->type);
  // A type of less than a byte comes packed.
  if (!is_data || used > width || used < 8) return reg.type;
  return isa::kind_of(operand->type) == TypeKind::bits && used == width ? reg.type : operand->type;
}

}  // namespace

void Stepper::begin_launch(std::uint32_t index, std::uint64_t block, std::uint64_t thread) {
  launch_ = index;
  block_ = block;
  warp_ = thread / isa::warp_size;
  lane_ = thread % isa::warp_size;
}

bool Stepper::includes_thread(const WarpEvent& event, emulator::LaneMask lanes) const {
  return event.block == block_ && event.warp_in_block == warp_ && (lanes & emulator::lane_bit[lane_]) != 0;
}

const Stepper::Decoded& Stepper::decode(const WarpEvent& event) {
  const auto [entry, is_new] = decoded_.try_emplace(event.instruction);
  if (is_new) {
    entry->second = {isa::print(module_, *event.function, *event.instruction), register_mentions(*event.instruction)};
  }
  return entry->second;
}

Step* Stepper::step_of(const WarpEvent& event) {
  const auto place = [](const Step& step) { return std::pair(step.launch, step.step); };
  const auto found = std::ranges::lower_bound(steps_, std::pair(launch_, event.step), {}, place);
  return found != steps_.end() && found->step == event.step ? &*found : nullptr;
}

void Stepper::add_value(std::vector<StepValue>& values, const WarpEvent& event, const RegisterMention& mention) const {
  const isa::Register& reg = event.function->registers[mention.id];
  if (std::ranges::count(values, reg.name, &StepValue::reg) != 0) return;
  Bits bits{};
  if (reg.type == Type::pred) bits[0] = event.registers.predicate(mention.id) >> lane_ & 1;
  for (std::uint32_t word = 0; word < isa::words_of(reg.type); ++word) {
    bits[word / 2] |= std::uint64_t{event.registers.word(mention.id, word)[lane_]} << (word % 2 * 32);
  }
  const Type type = type_of(reg, mention.operand);
  values.push_back({reg.name, mention.virtual_name, type, show(type, bits), hex(bits, isa::bits_of(reg.type))});
}

void Stepper::on_instruction(const WarpEvent& event) {
  if (!includes_thread(event, event.reached)) return;
  const Decoded& decoded = decode(event);
  Step step{.launch = launch_,
            .step = event.step,
            .function = event.function->name,
            .call_depth = event.call_depth,
            .line = event.instruction->input_line(),
            .instruction = decoded.text,
            .executed = includes_thread(event, event.mask)};
  for (const RegisterMention& mention : decoded.mentions) {
    if (mention.role != isa::Role::write) add_value(step.reads, event, mention);
    // It has read only its guard, which comes first.
    if (!step.executed) break;
  }
  steps_.push_back(std::move(step));
  if (steps_.size() <= limit_) return;
  steps_.pop_front();
  ++omitted_;
}

void Stepper::on_access(const WarpEvent& event, const emulator::AccessEvent& access) {
  Step* step = includes_thread(event, access.mask) ? step_of(event) : nullptr;
  if (step == nullptr) return;
  const char* kind = std::array{"load", "store", "atomic"}[static_cast<std::size_t>(access.access)];
  step->accesses.push_back({kind, access.space, access.addresses[lane_], access.size});
}

void Stepper::on_result(const WarpEvent& event) {
  Step* step = includes_thread(event, event.mask) ? step_of(event) : nullptr;
  if (step == nullptr) return;
  for (const RegisterMention& mention : decode(event).mentions) {
    if (mention.role != isa::Role::read) add_value(step->writes, event, mention);
  }
}

}  // namespace ptxemu::traces

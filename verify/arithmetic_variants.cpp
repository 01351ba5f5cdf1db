#include "verify/arithmetic_variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "isa/control_flow.h"
#include "isa/opcode.h"
#include "isa/validation/validator.h"
#include "memory/element.h"

namespace ptxemu::verify {
namespace {

using isa::Instruction;
using isa::Opcode;
using isa::Term;
using isa::Type;

Type result_type(const Instruction& instruction) { return instruction.operands.front().type; }

// Pairs of f32 and mixed precisions are left out.
bool is_float_arithmetic(const Instruction& instruction, std::initializer_list<Opcode> opcodes) {
  return instruction.form != nullptr && is_one_of(instruction.opcode, opcodes) &&
         isa::float_in(result_type(instruction)) && result_type(instruction) != Type::f32x2 &&
         instruction.mnemonic.types().size() == 1;
}

bool names_rounding(const Instruction& instruction) {
  return std::ranges::any_of(std::array{"rn", "rz", "rm", "rp"},
                             [&](const char* mode) { return instruction.mnemonic.has(mode); });
}

std::optional<isa::RegisterId> register_in(const isa::Operand& operand) {
  const auto* reference = operand.terms.size() == 1 ? operand.terms.front().as<isa::RegisterRef>() : nullptr;
  return reference != nullptr ? std::optional(reference->id) : std::nullopt;
}

// Builds a function's new body, in which each instruction may become several.
class BodyEditor {
 public:
  BodyEditor(const isa::Module& module, isa::Function& function) : module_(module), function_(function) {}

  // Calls `edit(instruction, index)` for each instruction, which emits what takes its place.
  template <class Edit>
  void rewrite(Edit edit) {
    const std::vector<Instruction> body = std::exchange(function_.body, {});
    std::vector<std::uint32_t> positions;
    for (const Instruction& instruction : body) {
      positions.push_back(function_.body.size());
      edited_ = &instruction;
      edit(instruction, positions.size() - 1);
    }
    positions.push_back(function_.body.size());
    for (isa::Label& label : function_.labels) label.position = positions[label.position];
  }

  void keep() { function_.body.push_back(*edited_); }

  // The new instruction has the guard and the place in the text of the one that is being edited.
  void emit(std::string mnemonic, std::initializer_list<Term> terms) {
    Instruction instruction{
        .mnemonic = isa::Mnemonic(std::move(mnemonic)), .guard = edited_->guard, .span = edited_->span};
    for (const Term& term : terms) instruction.operands.push_back({.terms = {term}});
    isa::validate(module_, function_, instruction);
    function_.body.push_back(std::move(instruction));
  }

  Term copy_of(const Term& term, Type type) {
    const bool is_half = isa::bits_of(*isa::float_in(type)) == 16;
    const Type moved = !is_half ? type : isa::bits_of(type) == 16 ? Type::b16 : Type::b32;
    const Term copy{isa::RegisterRef{.id = static_cast<isa::RegisterId>(function_.registers.size())}};
    function_.registers.push_back({.name = fmt::format("%ptxemu_{}", function_.registers.size()), .type = moved});
    emit(fmt::format("mov.{}", isa::name_of(moved)), {copy, term});
    return copy;
  }

  Term negated(const Term& term, Type type) {
    const Term copy = copy_of(term, type);
    emit(fmt::format("neg.{}", isa::name_of(type)), {copy, copy});
    return copy;
  }

 private:
  const isa::Module& module_;
  isa::Function& function_;
  const Instruction* edited_ = nullptr;
};

// Keeps copies of the factors beside each register that holds a product, and lets sums use those.
class Fuser {
 public:
  Fuser(const isa::Module& module, isa::Function& function, Fusion fusion)
      : editor_(module, function),
        fusion_(fusion),
        writes_(function.registers.size()),
        starts_block_(function.body.size() + 1) {
    for (const Instruction& instruction : function.body)
      for_each_written(instruction, [&](isa::RegisterId id) { ++writes_[id]; });
    for (const isa::BasicBlock& block : isa::control_flow_of(function).blocks) starts_block_[block.begin] = true;
  }

  // Returns whether anything was fused.
  bool run() {
    editor_.rewrite([this](const Instruction& instruction, std::size_t index) {
      if (starts_block_[index]) {
        for (const isa::RegisterId id : std::exchange(block_local_, {})) products_.erase(id);
      }
      const std::optional<Product> product = product_made_by(instruction);
      if (!fuse(instruction)) editor_.keep();
      for_each_written(instruction, [&](isa::RegisterId id) { products_.erase(id); });
      if (!product) return;
      const isa::RegisterId result = *register_in(instruction.operands[0]);
      products_.emplace(result, *product);
      if (writes_[result] > 1) block_local_.push_back(result);
    });
    return fused_;
  }

 private:
  struct Product {
    Term a;
    Term b;
    Type type = Type::f32;
    bool flushes = false;
  };

  template <class Visitor>
  static void for_each_written(const Instruction& instruction, Visitor visit) {
    isa::for_each_register(instruction, [&](isa::RegisterId id, isa::Role role) {
      if (role != isa::Role::read) visit(id);
    });
  }

  const Product* product_in(const isa::Operand& operand) const {
    const auto found = register_in(operand) ? products_.find(*register_in(operand)) : products_.end();
    return found != products_.end() ? &found->second : nullptr;
  }

  std::optional<Product> product_made_by(const Instruction& instruction) {
    const bool multiplies = is_fusable_product(instruction);
    const bool negates = is_float_arithmetic(instruction, {Opcode::neg});
    if (!multiplies && !negates && instruction.opcode != Opcode::mov) return std::nullopt;
    const std::optional<isa::RegisterId> result = register_in(instruction.operands[0]);
    if (!result || (instruction.guard && writes_[*result] > 1)) return std::nullopt;
    const Product* passed = product_in(instruction.operands[1]);
    if (!multiplies && (passed == nullptr || (negates && passed->type != result_type(instruction))))
      return std::nullopt;
    Product product = multiplies ? Product{instruction.operands[1].terms[0], instruction.operands[2].terms[0],
                                           result_type(instruction), instruction.mnemonic.has("ftz")}
                                 : *passed;
    product.a = negates ? editor_.negated(product.a, product.type) : editor_.copy_of(product.a, product.type);
    product.b = editor_.copy_of(product.b, product.type);
    return product;
  }

  bool fuse(const Instruction& sum) {
    if (!is_float_arithmetic(sum, {Opcode::add, Opcode::sub}) || names_rounding(sum)) return false;
    const Type type = result_type(sum);
    const bool flushes = sum.mnemonic.has("ftz");
    for (const std::size_t side : fusion_ == Fusion::first ? std::array{1, 2} : std::array{2, 1}) {
      const Product* product = product_in(sum.operands[side]);
      if (product == nullptr || product->type != type || product->flushes != flushes) continue;
      Term a = product->a;
      Term addend = sum.operands[3 - side].terms[0];
      if (sum.opcode == Opcode::sub) (side == 1 ? addend : a) = editor_.negated(side == 1 ? addend : a, type);
      editor_.emit(fmt::format("fma.rn{}{}.{}", flushes ? ".ftz" : "", sum.mnemonic.has("sat") ? ".sat" : "",
                               isa::name_of(type)),
                   {sum.operands[0].terms[0], a, product->b, addend});
      return fused_ = true;
    }
    return false;
  }

  BodyEditor editor_;
  Fusion fusion_;
  std::vector<std::uint32_t> writes_;  // by register
  std::vector<bool> starts_block_;     // by instruction
  std::map<isa::RegisterId, Product> products_;
  // The registers of those that another path may write too.
  std::vector<isa::RegisterId> block_local_;
  bool fused_ = false;
};

// The exponent of the relative error. For f32 it is near the bound that the PTX manual gives.
int error_of(const Instruction& approximation) {
  const Type type = *isa::float_in(result_type(approximation));
  if (type == Type::f64 && approximation.mnemonic.has("ftz")) return -20;
  if (type != Type::f32) return 1 - memory::precision_of(type);
  if (approximation.opcode == Opcode::tanh) return -12;
  if (is_one_of(approximation.opcode, {Opcode::sin, Opcode::cos})) return -21;
  return is_one_of(approximation.opcode, {Opcode::rcp, Opcode::sqrt}) ? -23 : -22;
}

void add_errors(const isa::Module& module, isa::Function& function) {
  BodyEditor editor(module, function);
  editor.rewrite([&](const Instruction& instruction, std::size_t) {
    editor.keep();
    if (!is_approximate(instruction)) return;
    const Type type = result_type(instruction);
    const Type each = *isa::float_in(type);
    const std::uint64_t bits = memory::round_to_float(each, 1 + std::ldexp(1.0L, error_of(instruction)));
    using Kind = isa::Immediate::Kind;
    const isa::Immediate factor{type == Type::f32   ? Kind::f32
                                : type == Type::f64 ? Kind::f64
                                                    : Kind::unsigned_integer,
                                type == each ? bits : bits << 16 | bits};
    const Term& result = instruction.operands[0].terms[0];
    editor.emit(fmt::format("mul.rn.{}", isa::name_of(type)), {result, result, editor.copy_of({factor}, type)});
  });
}

}  // namespace

bool is_fusable_product(const Instruction& instruction) {
  return is_float_arithmetic(instruction, {Opcode::mul}) && !names_rounding(instruction) &&
         !instruction.mnemonic.has("sat");
}

bool is_unfusable(const Instruction& instruction) {
  return is_float_arithmetic(instruction, {Opcode::mul, Opcode::add, Opcode::sub}) && names_rounding(instruction);
}

bool is_approximate(const Instruction& instruction) {
  return is_float_arithmetic(instruction, {Opcode::div, Opcode::rcp, Opcode::sqrt, Opcode::rsqrt, Opcode::sin,
                                           Opcode::cos, Opcode::lg2, Opcode::ex2, Opcode::tanh}) &&
         (instruction.mnemonic.has("approx") || instruction.mnemonic.has("full"));
}

bool lets_ptxas_fuse(const isa::Module& module) {
  const auto offers_product = [](const Instruction& each) { return is_fusable_product(each) || is_approximate(each); };
  return std::ranges::any_of(module.functions, [&](const isa::Function& function) {
    return std::ranges::any_of(function.body, offers_product);
  });
}

ArithmeticVariants::ArithmeticVariants(const isa::RunnableModule& runnable, bool wanted) : as_written_(runnable) {
  const auto any = [&](auto predicate) {
    return wanted && std::ranges::any_of(runnable.module.functions, [&](const isa::Function& function) {
             return std::ranges::any_of(function.body, predicate);
           });
  };
  for (const Fusion fusion : fusions) {
    if (!any(is_fusable_product)) break;
    isa::RunnableModule variant = runnable;
    bool changed = false;
    for (isa::Function& function : variant.module.functions) {
      if (std::ranges::any_of(function.body, is_fusable_product))
        changed |= Fuser(variant.module, function, fusion).run();
    }
    if (!changed) break;
    variants_.emplace(Arithmetic{fusion}, std::move(variant));
  }
  for (const Fusion fusion : {Fusion::none, Fusion::first, Fusion::second}) {
    if (!any(is_approximate) || (fusion != Fusion::none && !fuses())) break;
    isa::RunnableModule variant = (*this)[{fusion}];
    for (isa::Function& function : variant.module.functions) add_errors(variant.module, function);
    variants_.emplace(Arithmetic{fusion, true}, std::move(variant));
  }
}

const isa::RunnableModule& ArithmeticVariants::operator[](Arithmetic arithmetic) const {
  if (!fuses()) arithmetic.fusion = Fusion::none;
  auto found = variants_.find(arithmetic);
  if (found == variants_.end()) found = variants_.find({arithmetic.fusion});
  return found != variants_.end() ? found->second : as_written_;
}

}  // namespace ptxemu::verify

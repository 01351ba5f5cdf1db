// Storing the operands of spilled phis to their slots, on one edge.
#include "allocator/ssa/phi_stores.h"

#include <unordered_map>
#include <utility>

namespace ptxemu::allocator {
namespace {

class PhiStores {
 public:
  PhiStores(ir::Function& function, Webs& webs, std::vector<PhiInput>& inputs)
      : function_(function), webs_(webs), inputs_(inputs), states_(inputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) readers_[webs.leader(inputs[i].operand)].push_back(i);
  }

  std::vector<Op> run() && {
    for (std::size_t i = 0; i < inputs_.size(); ++i) store(i);
    return std::move(ops_);
  }

 private:
  enum class StoreState : std::uint8_t { waiting, started, stored };

  void store(std::size_t index) {
    const PhiInput& input = inputs_[index];
    if (!input.to_slot || states_[index] != StoreState::waiting) return;
    states_[index] = StoreState::started;
    const std::vector<std::size_t>& readers = readers_[webs_.leader(input.result)];
    for (const std::size_t reader : readers) store(reader);
    preserve_for(readers);
    ops_.push_back(Op::transfer(Op::Kind::spill, {webs_.slot(function_, input.result)}, {input.operand}));
    states_[index] = StoreState::stored;
  }

  // Copies a slot's old value for the readers that still need it. They all read one value, since no two values of a web
  // are live at once.
  void preserve_for(const std::vector<std::size_t>& readers) {
    Value copy = no_value;
    for (const std::size_t index : readers) {
      PhiInput& reader = inputs_[index];
      if (!reader.to_register && states_[index] != StoreState::started) continue;
      if (copy == no_value) {
        copy = function_.add_version(reader.operand);
        ops_.push_back(Op::transfer(Op::Kind::copy, {copy}, {reader.operand}));
      }
      reader.operand = copy;
    }
  }

  ir::Function& function_;
  Webs& webs_;
  std::vector<PhiInput>& inputs_;
  std::vector<StoreState> states_;
  std::unordered_map<Value, std::vector<std::size_t>> readers_;  // by the leader of the web that they read
  std::vector<Op> ops_;
};

}  // namespace

std::vector<Op> store_phis(ir::Function& function, Webs& webs, std::vector<PhiInput>& inputs) {
  return PhiStores(function, webs, inputs).run();
}

}  // namespace ptxemu::allocator

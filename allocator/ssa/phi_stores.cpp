// Giving the phis that are in memory their operands, on one edge.
#include "allocator/ssa/phi_stores.h"

#include <unordered_map>
#include <utility>

namespace ptxemu::allocator {
namespace {

class PhiStores {
 public:
  PhiStores(Code& code, Webs& webs, std::vector<PhiInput>& inputs)
      : code_(code), webs_(webs), inputs_(inputs), progress_(inputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) readers_[webs.leader(inputs[i].operand)].push_back(i);
  }

  std::vector<Op> run() && {
    for (std::size_t i = 0; i < inputs_.size(); ++i) store(i);
    return std::move(ops_);
  }

 private:
  enum class Progress : std::uint8_t { waiting, started, stored };

  void store(std::size_t index) {
    const PhiInput& input = inputs_[index];
    if (!input.to_slot || progress_[index] != Progress::waiting) return;
    progress_[index] = Progress::started;
    const std::vector<std::size_t>& readers = readers_[webs_.leader(input.result)];
    for (const std::size_t reader : readers) store(reader);
    rescue(readers);
    ops_.push_back(Op::transfer(Op::Kind::spill, {webs_.slot(code_, input.result)}, {input.operand}));
    progress_[index] = Progress::stored;
  }

  // They all read one value, since no two of a web's are live at once.
  void rescue(const std::vector<std::size_t>& readers) {
    Value copy = no_value;
    for (const std::size_t index : readers) {
      PhiInput& reader = inputs_[index];
      if (!reader.to_register && progress_[index] != Progress::started) continue;
      if (copy == no_value) {
        copy = code_.add_version(reader.operand);
        ops_.push_back(Op::transfer(Op::Kind::copy, {copy}, {reader.operand}));
      }
      reader.operand = copy;
    }
  }

  Code& code_;
  Webs& webs_;
  std::vector<PhiInput>& inputs_;
  std::vector<Progress> progress_;
  std::unordered_map<Value, std::vector<std::size_t>> readers_;  // by the leader of the web that they read
  std::vector<Op> ops_;
};

}  // namespace

std::vector<Op> store_phis(Code& code, Webs& webs, std::vector<PhiInput>& inputs) {
  return PhiStores(code, webs, inputs).run();
}

}  // namespace ptxemu::allocator

// The values that each thread's instructions read in one run, for checking another run against.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "isa/instruction.h"
#include "verify/locations.h"

namespace ptxemu::verify {

// A 32-bit word of a register that an instruction reads, or a predicate.
struct WordRead {
  isa::RegisterId id = 0;
  std::uint32_t word = 0;
};

using WordsRead = boost::container::small_vector<WordRead, 8>;

// In the order of isa::for_each_register, so the guard comes first.
WordsRead words_read_by(InstructionRef ref);

// Records the run that it observes.
class ReadHistory : public LaunchCounter {
 public:
  // The first word that a thread reads with another value than in the recorded run.
  struct Novelty {
    std::uint32_t lane = 0;
    std::size_t position = 0;  // among the words that the instruction reads
    // All the words that the instruction reads, in this run and in the recorded one.
    std::vector<std::uint32_t> got;
    std::vector<std::uint32_t> want;
  };

  explicit ReadHistory(std::optional<BlockName> favourite) : favourite_(favourite) {}

  void on_instruction(const emulator::WarpEvent& event) override;

  bool has(BlockName block) const { return complete_.contains(block); }
  // Starts again at the beginning, for another run.
  void rewind();
  // Checks this event against the recorded execution (turn) of `origin` that it repeats, and moves past that. The words
  // that `ignored` accepts may differ.
  std::optional<Novelty> follow(BlockName block, const emulator::WarpEvent& event, const isa::Instruction& origin,
                                const std::function<bool(std::size_t)>& ignored);

 private:
  struct Turn {
    emulator::LaneMask reached = 0;
    std::size_t first_row = 0;
  };
  // The recorded executions of one instruction by one warp.
  struct Track {
    std::vector<Turn> turns;
    emulator::Lanes<std::uint32_t> next{};
  };

  std::optional<BlockName> favourite_;
  // Whether each block was recorded to its end.
  std::map<BlockName, bool> complete_;
  std::map<std::tuple<BlockName, std::uint32_t, const isa::Instruction*>, Track> tracks_;
  std::deque<emulator::Row> rows_;
  std::size_t favourite_rows_ = 0;
  std::size_t other_rows_ = 0;
};

}  // namespace ptxemu::verify

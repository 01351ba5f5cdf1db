// The interface through which tools observe a launch.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "emulator/machine/access.h"
#include "emulator/machine/register_file.h"
#include "isa/architecture.h"
#include "isa/module.h"

namespace ptxemu::memory {
class DeviceMemory;
}

namespace ptxemu::emulator {

struct Frame;
struct Launch;
struct LaunchContext;
struct Op;
struct Segment;

// The references stay valid until the launch has ended.
struct LaunchEvent {
  const isa::Module& module;
  const Launch& launch;
  const isa::Architecture& architecture;
  const memory::DeviceMemory& memory;
  std::uint32_t blocks_per_sm = 0;
  const LaunchContext* context = nullptr;  // gives access to the decoded program
};

// A warp's current values in the registers of the running function.
class WarpRegisters {
 public:
  WarpRegisters() = default;
  WarpRegisters(RegisterFile& file, std::span<const Slot> slots, std::uint32_t warp)
      : file_(&file), slots_(slots), warp_(warp) {}

  // Word 0 is the low word. The upper bits of a narrow register's word are meaningless.
  const Row& word(isa::RegisterId id, std::uint32_t index = 0) const { return file_->source(slots_[id], index)[warp_]; }
  LaneMask predicate(isa::RegisterId id) const { return file_->predicate(warp_, slots_[id]); }

 private:
  RegisterFile* file_ = nullptr;
  std::span<const Slot> slots_;
  std::uint32_t warp_ = 0;
};

struct WarpEvent {
  std::uint64_t block = 0;  // linear index
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;  // its slot on the SM
  std::uint32_t warp_in_block = 0;
  std::uint64_t step = 0;  // how many instructions this warp issued before
  const isa::Function* function = nullptr;
  std::uint32_t call_depth = 0;  // 0 in the kernel
  const isa::Instruction* instruction = nullptr;
  // The lanes that reach the instruction, and the subset that executes it. `mask` is 0 if the guard is false in all.
  LaneMask reached = 0;
  LaneMask mask = 0;
  WarpRegisters registers;
  // The same position in the decoded program.
  const Frame* frame = nullptr;
  std::uint32_t decoded = 0;  // into Program::instructions
};

// Where the lanes' chunks of shared memory lie in a factor of a wgmma. A line is one of the warp's rows of A, or a
// column of B.
struct FactorChunks {
  bool of_a = false;
  // If so, a chunk has a 16-bit element of each of eight lines.
  bool transposed = false;
  Lanes<std::uint8_t> first_line{};
};

// An access by some lanes of a warp to one state space. One instruction may cause several events.
struct AccessEvent {
  LaneMask mask = 0;
  Access access = Access::load;
  isa::Space space = isa::Space::global;  // never generic
  std::uint32_t size = 0;                 // for each lane
  bool spill = false;
  bool cluster_wide = false;
  Lanes<std::uint64_t> addresses{};  // in `space`
  // The block that owns the shared memory, if it is another block of the cluster. The addresses are then the owner's.
  std::optional<std::uint64_t> owner;
  // Whether this access stores, or reduces into memory, the bytes that the previous event loaded.
  bool copied = false;
  // Whether a tensor copy reads its map, and not its data.
  bool of_tensor_map = false;
  const FactorChunks* factor = nullptr;  // for a wgmma
};

// Some of a block's lanes, all in one frame.
struct BlockEvent {
  std::uint64_t block = 0;
  const LaneSet& lanes;
  const Frame& frame;
  RegisterFile& registers;
};

struct BarrierEvent {
  enum class Kind : std::uint8_t {
    // The lanes arrive, and do not wait.
    arrive,
    // The barrier completes, and the lanes that waited go on.
    pass,
    // The same, when those are all the threads that have not exited.
    pass_together,
  };

  std::uint32_t id = 0;
  Kind kind = Kind::arrive;
};

struct MbarrierEvent {
  // One instruction may cause several of these events, in this order.
  enum class Kind : std::uint8_t {
    initialize,
    // The thread's cp.async copies so far, or the accesses of this bulk copy or st.async, will complete on the
    // mbarrier.
    attach,
    arrive,
    // The phase completes, for any reason. The event's thread is meaningless.
    complete_phase,
    // A test or a wait succeeds.
    pass,
  };

  Kind kind = Kind::initialize;
  std::uint64_t owner = 0;    // the block that holds it
  std::uint64_t address = 0;  // in that block's shared memory
};

// A thread has called malloc, or is calling free.
struct HeapEvent {
  std::uint32_t lane = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool freed = false;
};

// Selects among the costly events, which an observer gets only on request.
struct Interests {
  bool instructions = true;
  bool results = false;
  bool accesses = false;
  bool mechanics = false;
  // Addresses that break the manual's rules fault, even where a GPU is seen to put up with them.
  bool strict_addresses = false;
};

// An observed launch runs in a deterministic order. It runs on the calling thread unless all of its observers can be
// split. An exception from an observer ends the launch; a Fault is reported as the kernel's.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual Interests interests() const { return {}; }

  // An observer whose results are sums over blocks can be split, so that several host threads share its work. split()
  // is called after on_launch, and returns an empty observer that is ready for the same launch, or null if this one
  // cannot be split. Each block is then shown to this observer or to one of its parts, exactly as it would run on one
  // thread. None of them may throw a Fault. When the launch has ended or faulted, each part is merged into this one.
  virtual std::unique_ptr<Observer> split() const { return nullptr; }
  virtual void merge(Observer& /*part*/) {}

  virtual void on_launch(const LaunchEvent&) {}
  // Several blocks are resident only if they wait for one another. A block that faults gets no on_block_end.
  virtual void on_block_start(std::uint64_t /*block*/) {}
  virtual void on_block_end(std::uint64_t /*block*/) {}

  // Called before a warp issues an instruction. Warps that run it together all issue it before any has results.
  virtual void on_instruction(const WarpEvent&) {}
  // Called just before the access, which may still fault. Accessing a parameter by name causes no event.
  virtual void on_access(const WarpEvent&, const AccessEvent&) {}
  // Called once the lanes in `mask` have the instruction's results. After a barrier, a collective or a call, that is
  // when they resume. They may resume in several groups, and after other lanes of the warp have run further. An
  // instruction that branches or ends a thread has no such event.
  virtual void on_result(const WarpEvent&) {}

  // The rest are the `mechanics` events: how values pass between frames, and how threads wait for one another. on_issue
  // is like on_instruction, but is called once for all warps, with an index into Program::instructions.
  virtual void on_issue(const BlockEvent&, std::uint32_t /*instruction*/) {}
  // Called before the lanes run one of Program::ops. Lanes whose guard is false are left out.
  virtual void on_op(const BlockEvent&, const Op&) {}
  // The lanes have run the segment's ops, and are about to take its exit.
  virtual void on_exit(const BlockEvent&, const Segment&) {}
  // Both events are in the callee's frame: on_call after the arguments are passed, on_return before the results are.
  virtual void on_call(const BlockEvent&) {}
  virtual void on_return(const BlockEvent&) {}
  // The lanes are about to run a collective. They may have issued different instructions of the same kind.
  virtual void on_collective(const BlockEvent&, const Slot& /*members*/) {}
  // The event's frame is that of the lanes that arrived last.
  virtual void on_barrier(const BlockEvent&, const BarrierEvent&) {}
  virtual void on_mbarrier(std::uint64_t /*block*/, ThreadId, const MbarrierEvent&) {}
  virtual void on_heap(const WarpEvent&, const HeapEvent&) {}
};

}  // namespace ptxemu::emulator

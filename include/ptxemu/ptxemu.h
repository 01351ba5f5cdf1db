// The ptxemu library: runs PTX on the caller's buffers, allocates its registers, and verifies rewrites of it.
//
// Later versions may add members at the end of a struct, and enumerators at the end of an enum.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ptxemu/argument.h"

#define PTXEMU_EXPORT __attribute__((visibility("default")))

namespace ptxemu {

namespace api {
struct DeviceState;
struct ErrorState;
struct ModuleState;
struct StopState;
}  // namespace api

// "MAJOR.MINOR.PATCH".
PTXEMU_EXPORT std::string_view version();

// Input that is refused, or a kernel's fault.
class PTXEMU_EXPORT Error : public std::exception {
 public:
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;

  // A message for people, which has all of the details below.
  const char* what() const noexcept override;

  // As the program's JSON reports spell it: "syntax", "invalid-launch", "out-of-bounds".
  std::string_view kind() const;
  // Whether a running kernel caused it.
  bool is_fault() const;
  const std::string& message() const;
  // These are empty, or 0, if there is none.
  const std::string& file() const;
  std::uint32_t line() const;
  const std::string& hint() const;

 private:
  friend struct api::ErrorState;
  explicit Error(std::shared_ptr<const api::ErrorState> state);

  std::shared_ptr<const api::ErrorState> state_;
};

// Stops calls from another thread, or from a signal handler. They throw an Error of the kind "interrupted".
class PTXEMU_EXPORT StopToken {
 public:
  StopToken();
  // A request is never withdrawn.
  void request_stop() const;
  // The calls that `work` makes on this thread heed the token.
  void watch(const std::function<void()>& work) const;

 private:
  std::shared_ptr<api::StopState> state_;
};

struct Gpu {
  std::uint32_t sm = 0;  // 80 for sm_80
  std::uint32_t sm_count = 0;
  std::uint32_t registers_per_sm = 0;
  std::uint32_t warps_per_sm = 0;
  std::uint32_t shared_per_sm = 0;
  std::uint32_t max_shared_per_block = 0;
};

// A built-in GPU, such as "sm_86". Throws Error.
PTXEMU_EXPORT Gpu gpu_named(std::string_view architecture);

struct LoadOptions {
  // The simulated GPU, such as "sm_86". Empty for the module's .target.
  std::string architecture{};
  // Take a binary's machine code even if it has PTX too.
  bool machine_code = false;
};

// Launching.

struct Dim3 {
  constexpr Dim3(std::uint32_t along_x = 1, std::uint32_t along_y = 1, std::uint32_t along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}

  std::uint32_t x;
  std::uint32_t y;
  std::uint32_t z;
};

struct Launch {
  // Mangled or plain. Empty for the module's only kernel.
  std::string kernel{};
  Dim3 grid{};
  Dim3 block{};
  std::vector<Argument> arguments{};
  std::uint64_t dynamic_shared_bytes = 0;
  std::optional<Dim3> cluster{};
};

// What the module's .const and .global variables start with, by name.
using Variables = std::map<std::string, Argument>;

// One 32-bit register that a warp's instruction reads or writes. The views last until the callback returns.
struct RegisterAccess {
  std::uint32_t launch = 0;
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;   // its slot on the SM
  std::uint64_t block = 0;  // linear index
  std::uint64_t step = 0;   // how many instructions the warp issued before
  std::uint32_t line = 0;   // in the module before allocation
  std::string_view opcode{};
  bool is_write = false;
  std::uint32_t number = 0;  // of the physical register
  std::uint32_t bank = 0;
  std::uint32_t mask = 0;  // the executing lanes
  bool is_spill = false;
  std::string_view virtual_register{};
  // In machine code: the instruction's offset in its section, and whether a read is marked .reuse.
  std::uint32_t offset = 0;
  bool is_reused = false;
};

struct RunOptions {
  // A variable that is given as a buffer that is not const gets its final value written back.
  Variables variables{};
  // Also fault on races, and on uses of values that were never written.
  bool sanitize = false;
  // Fault after this many warp instructions in one launch.
  std::optional<std::uint64_t> max_instructions{};
  // Host threads; 0 for all cores. On one, every kernel is repeatable.
  std::uint32_t threads = 0;
  // Needs an allocated module. It is called on the caller's thread, and what it throws ends the run.
  std::function<void(const RegisterAccess&)> on_register_access{};
};

// The counts are sums over the launches.
struct RunResult {
  std::string output{};  // what printf wrote
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  // Summed over threads, in local and shared memory.
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;
  std::vector<std::string> warnings{};
};

// Allocating.

// ptxas must be on the PATH. It gives machine code.
enum class Allocator { ssa, linear_scan, ptxas };
enum class SpillSpace { local, shared };

struct AllocateOptions {
  // The cap on 32-bit registers a thread, callees included. The default is the most that the GPU and the block allow.
  std::optional<std::uint32_t> max_registers{};
  Allocator allocator = Allocator::ssa;
  SpillSpace spill_to = SpillSpace::local;
};

// A kernel's figures include its callees.
struct KernelAllocation {
  std::string kernel{};
  std::uint32_t registers = 0;
  std::uint32_t max_live = 0;          // before allocation
  std::vector<std::string> spilled{};  // virtual registers
};

struct Allocation;

// Verifying.

// Allows |rewrite - original| <= absolute + relative * |original|.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// By the name that messages give a buffer, such as "arg2". These hold for integers too.
using BufferTolerances = std::map<std::string, Tolerance>;

// What the caller promises about the kernel's inputs.
struct Assumptions {
  bool no_alias = false;
  bool aligned = false;  // pointers, to 256 bytes
  bool small = false;    // no size or offset is negative, or reaches 2^31
  bool finite = false;
  bool zeroed_outputs = false;
};

// The checks to leave out, as `ptxemu verify --skip` names them.
struct SkippedChecks {
  bool sanitizer = false;
  bool order = false;
  bool rounding = false;
  bool evidence = false;
  bool edges = false;
};

struct VerifyOptions {
  Variables variables{};
  // It holds for floats. Without a tolerance, the comparison is bit for bit.
  std::optional<Tolerance> tolerance{};
  // A finding in the original is thrown as a fault, and our own allocation is sanitized too.
  bool sanitize = false;
  // The most warp instructions that the original may run in one launch.
  std::optional<std::uint64_t> max_instructions{};
  BufferTolerances buffer_tolerances{};
  Assumptions assume{};
  SkippedChecks skip{};
  // If not empty, the rewrite runs these. A buffer that only they use is scratch, and is not compared.
  std::vector<Launch> rewrite_launches{};
};

struct VerifyAutoOptions {
  // Verify only this kernel, and not all of them.
  std::optional<std::string> kernel{};
  // If set, these are used in every generated launch.
  std::optional<Dim3> grid{};
  std::optional<Dim3> block{};
  // As `ptxemu verify --auto` takes --arg: "0=1024" pins the first parameter.
  std::vector<std::string> pins{};
  std::optional<Tolerance> tolerance{};
  // The verdict is inconclusive if a smaller share of a kernel's instructions ran.
  double min_coverage = 0.5;
  std::uint64_t seed = 0;
  BufferTolerances buffer_tolerances{};
  Assumptions assume{};
  SkippedChecks skip{};
  // The rewrite's kernel, if it has another name.
  std::optional<std::string> rewrite_kernel{};
};

enum class Status { ok, mismatch, inconclusive };

struct [[nodiscard]] Verdict {
  Status status = Status::inconclusive;
  // An explanation for people. Empty if the status is ok.
  std::string reason{};
  // The share of the original's instructions that ran, from 0 to 1.
  double coverage = 0;
  std::vector<std::string> warnings{};

  bool ok() const { return status == Status::ok; }
};

// Measuring.

struct SweepOptions {
  Variables variables{};
  // By default, the caps at which occupancy changes.
  std::vector<std::uint32_t> caps{};
  // Its cap is not used.
  AllocateOptions allocation{};
};

// One kernel at one cap. The counts are sums over its launches.
struct SweepRow {
  std::string kernel{};
  std::uint32_t max_registers = 0;
  std::uint32_t registers = 0;
  std::uint32_t blocks_per_sm = 0;
  double occupancy = 0;  // from 0 to 1
  std::uint64_t warp_instructions = 0;
  std::uint64_t spill_load_bytes = 0;
  std::uint64_t spill_store_bytes = 0;
};

struct Sweep {
  std::vector<SweepRow> rows{};
  std::vector<std::string> warnings{};
};

// What is left out still runs. An empty list leaves nothing out.
struct Filter {
  std::vector<std::string> kernels{};
  std::vector<std::uint64_t> blocks{};  // linear indices
  std::vector<std::uint64_t> warps{};   // slots on an SM
};

struct ProfileOptions {
  Variables variables{};
  // For a module that is not allocated yet.
  AllocateOptions allocation{};
  Filter only{};
  // Each is a page (.html), the table by line (.csv) or all (.json).
  std::vector<std::filesystem::path> outputs{};
};

struct Profile {
  // What `ptxemu profile` writes to a .json file.
  std::string json{};
  std::vector<std::string> warnings{};
};

// These are as the flags of `ptxemu trace`.
struct TraceOptions {
  Variables variables{};
  // For a module that is not allocated yet.
  AllocateOptions allocation{};
  Filter only{};
  bool values = false;
  bool predicates = false;
  bool uniform = false;
  std::optional<std::filesystem::path> memory{};
};

// Validated PTX. It never changes, so it is cheap to copy, and any number of threads may use it at once.
// Its functions throw Error, and leave the caller's floating-point environment as it was.
class PTXEMU_EXPORT Module {
 public:
  // `name` stands for the file in messages.
  static Module from_text(std::string ptx, std::string name = "<text>", const LoadOptions& options = {});
  // PTX, a .cu file, a program, a library, a fat binary or a cubin. Machine code needs NVIDIA's nvdisasm.
  static Module from_file(const std::filesystem::path& path, const LoadOptions& options = {});

  // A move is a copy, so that no module is ever empty.
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;

  // Its PTX, or the listing of its machine code.
  const std::string& text() const;
  // Empty unless it is the machine code of one cubin.
  std::string_view cubin() const;
  std::vector<std::string> kernels() const;
  // The warnings from loading or allocating the module.
  std::vector<std::string> warnings() const;

  // Runs the launches in order on a fresh device. The buffers get their results only if it does not throw.
  RunResult run(const std::vector<Launch>& launches, const RunOptions& options = {}) const;
  template <class... Arguments>
  RunResult run(std::string kernel, Dim3 grid, Dim3 block, Arguments&&... arguments) const {
    return run({Launch{std::move(kernel), grid, block, {Argument(std::forward<Arguments>(arguments))...}}});
  }

  // The result suits the blocks and the dynamic shared memory of these launches. Their arguments do not matter.
  [[nodiscard]] Allocation allocate(const AllocateOptions& options = {},
                                    const std::vector<Launch>& launches = {}) const;

  // Compares the module with a rewrite of it, or with its allocation. No buffer changes. A fault of the rewrite is a
  // mismatch, and a fault of this module is thrown.
  Verdict verify(const Module& rewrite, const std::vector<Launch>& launches, const VerifyOptions& options = {}) const;
  Verdict verify(const AllocateOptions& allocation, const std::vector<Launch>& launches,
                 const VerifyOptions& options = {}) const;
  // The same on launches that it generates.
  Verdict verify_auto(const Module& rewrite, const VerifyAutoOptions& options = {}) const;
  Verdict verify_auto(const AllocateOptions& allocation, const VerifyAutoOptions& options = {}) const;

  // These three do as the commands do, and no buffer changes.
  Sweep sweep(const std::vector<Launch>& launches, const SweepOptions& options = {}) const;
  Profile profile(const std::vector<Launch>& launches, const ProfileOptions& options = {}) const;
  // Writes `output`, a .csv, .csv.zst or .npy, and its description beside it.
  RunResult trace(const std::vector<Launch>& launches, const std::filesystem::path& output,
                  const TraceOptions& options = {}) const;

 private:
  friend class Device;
  explicit Module(api::ModuleState state);

  std::shared_ptr<const api::ModuleState> state_;
};

struct Allocation {
  // The allocated module, which runs on the physical register file. Its text() or cubin() is what `ptxemu alloc`
  // writes.
  Module module;
  std::vector<KernelAllocation> kernels{};
};

// A GPU that lasts from call to call, with its buffers, its heap, and the variables and decoded kernels of each module
// that it has run. A copy is the same device. Its calls throw Error, and run one at a time.
class PTXEMU_EXPORT Device {
 public:
  Device();
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

  // Lets kernels reach a buffer until it is released. It has the same address as on the host, which this returns, so
  // other buffers, structs and variables may point to it. It must not be const.
  std::uint64_t keep(const Argument& buffer);
  void release(std::uint64_t address);

  // Kernels work on the buffers in place, so after a fault those hold what was written before it.
  RunResult run(const Module& module, const std::vector<Launch>& launches, const RunOptions& options = {});
  // As Module::verify, with copies of the kept buffers too. The variables start afresh.
  Verdict verify(const Module& original, const Module& rewrite, const std::vector<Launch>& launches,
                 const VerifyOptions& options = {}) const;

 private:
  std::shared_ptr<api::DeviceState> state_;
};

}  // namespace ptxemu

#undef PTXEMU_EXPORT

// The virtual GPU as a hosted program sees it: one memory, the modules loaded into it, and launches that run under the
// settings of `ptxemu exec`. The replacement CUDA libraries are written on top of this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hosting/hosted_module.h"
#include "isa/architecture.h"
#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/device_memory.h"
#include "sanitizer/streams/stream_races.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace ptxemu::hosting {

struct ExecSettings;

// That of cudaMalloc, which textures need too.
inline constexpr std::uint32_t allocation_alignment = 512;

enum class MemoryKind : std::uint8_t {
  device,        // the host cannot dereference its address
  host_visible,  // pinned or managed: it has one address on the host and the device
};

struct HostedLaunch {
  isa::Dim3 grid;
  isa::Dim3 block;
  std::uint64_t dynamic_shared = 0;
  // The bytes of each parameter.
  std::vector<std::vector<std::byte>> arguments;
  std::optional<isa::Dim3> cluster;
  bool cooperative = false;
  // As in emulator::Launch.
  bool overlaps_previous = false;
  // Its place among the program's work, if that is checked.
  std::optional<sanitizer::WorkStamp> stamp;
};

struct HostedOutcome {
  // What printf wrote, for standard output.
  std::string output;
  // What ended the kernel early, as it would on a GPU. The program gets an error for this.
  std::optional<support::Diagnostic> fault;
  // What --verify and --sanitize found. These are for the user: the launch has run to its end all the same.
  std::vector<support::Diagnostic> findings;
  // The warnings since the last launch, including those from loading.
  std::vector<support::Diagnostic> warnings;
};

// There is one for each process. The caller must serialise all calls except those that ask for a setting, and
// also a module's first use. The members throw support::Error.
class HostedGpu {
 public:
  // With the settings that `ptxemu exec` left in the environment, or else the defaults.
  HostedGpu();
  explicit HostedGpu(const ExecSettings& settings);
  ~HostedGpu();

  const isa::Architecture& architecture() const;
  bool prefers_machine_code() const;
  // Allocate and free through the members below, so that the sanitizer knows.
  memory::DeviceMemory& memory();

  // Fault messages call the buffer `name` with a number appended: "cudaMalloc" gives "cudaMalloc_3".
  memory::Allocation allocate(std::string_view name, std::uint64_t size, MemoryKind kind);
  // Lets kernels use the program's own bytes, at their host address.
  memory::Allocation register_host(std::string_view name, std::span<std::byte> bytes);
  // Frees or unregisters what starts here. False if nothing from the two calls above does.
  bool release(std::uint64_t address);
  // The buffer, variable (of either space) or block of the device heap that holds all of these generic addresses.
  std::optional<memory::Allocation> find(std::uint64_t address, std::uint64_t length) const;
  // Call these after the host has set bytes of device memory, or has copied them from other device memory.
  void note_written(std::uint64_t address, std::uint64_t length);
  void note_copied(std::uint64_t to, std::uint64_t from, std::uint64_t length);

  // Whether races between streams are looked for. If so, give each launch a stamp, and call the next three members.
  bool checks_streams() const;
  // For work other than a launch, when it runs. Returns the findings.
  std::vector<support::Diagnostic> check_work(sanitizer::StreamWork work);
  // The host has waited for this work, or for any that has run so far.
  void note_awaited(const sanitizer::WorkClock& clock);
  void note_all_awaited();

  // These tell `ptxemu exec` of failures that the program may not show.
  void note_fault(support::Diagnostic fault);
  // A launch was refused and the program has not been told, or it now has.
  void note_unfetched_refusal(bool is_unfetched);
  // A CUDA runtime other than ours, in this file, has tried to start.
  void note_foreign_runtime(support::Path file);

  // The images (see isa/containers/images.h) are linked into one module, and must last until it is unloaded. This call
  // reads none of them. `name` stands for the file in diagnostics.
  HostedModule& load(std::string name, std::vector<std::string_view> images,
                     std::optional<std::uint32_t> register_cap = std::nullopt);
  // Frees the module's variables too.
  void unload(HostedModule& module);
  // The images as the PTX text of one module, for cuLinkComplete. A name that none of them defines is an error.
  std::string link(std::span<const std::string_view> images,
                   std::optional<std::uint32_t> register_cap = std::nullopt) const;

  // Runs the kernel to its end. Throws ErrorKind::invalid_launch for a launch that the GPU would refuse, and
  // ErrorKind::unsupported if the kernel can reach an instruction that does not run.
  HostedOutcome launch(HostedKernel& kernel, HostedLaunch launch);

  // Completes the trace and the profile. Call it as the process exits.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ptxemu::hosting

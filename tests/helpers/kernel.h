// Runs a few lines of PTX, for tests that read like the manual.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/run.h"
#include "isa/validation/validator.h"

namespace ptxemu::test {

// The instruction sets whose handlers this host can run.
inline std::vector<emulator::HostTarget> host_targets() {
  using enum emulator::HostTarget;
  std::vector targets{portable, avx2, avx512};
  std::erase_if(targets, [](emulator::HostTarget target) { return target > emulator::best_host_target(); });
  return targets;
}

// A kernel around `body`, which may use the registers %p<8>, %h<8>, %r<32> and %d<16>, and finds these set:
// %t, the thread's index in the grid; %in and %out, the global addresses of the two buffers.
struct TestKernel {
  std::string body;
  std::string declarations;  // at module scope
  std::string header = ".version 9.0\n.target sm_90\n.address_size 64\n";
  // The three dimensions of a block. %t counts along the first alone.
  std::uint32_t threads = 1;
  std::uint32_t rows = 1;
  std::uint32_t layers = 1;
  std::uint32_t blocks = 1;
  std::uint64_t dynamic_shared = 0;
  emulator::LaunchOptions options = {.threads = 1, .max_instructions = 10'000'000, .fresh_garbage = true};
  emulator::LoadOptions load_options;
  std::string directives;  // after the parameters
  std::optional<isa::Dim3> cluster;
  // If set, this is called instead of emulator::run.
  std::function<emulator::LaunchResult(emulator::LoadedModule&, const emulator::Launch&,
                                       const emulator::LaunchOptions&)>
      run = emulator::run;
  std::string name = "test";

  std::string text() const {
    return header + declarations + "\n.entry " + name + "(.param .u64 in_param, .param .u64 out_param) " + directives +
           R"( {
  .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<32>, %t, %t_block, %t_size; .reg .b64 %d<16>, %in, %out;
  ld.param.u64 %in, [in_param]; ld.param.u64 %out, [out_param];
  mov.u32 %t, %tid.x; mov.u32 %t_block, %ctaid.x; mov.u32 %t_size, %ntid.x; mad.lo.u32 %t, %t_block, %t_size, %t;
)" + body + "\n}\n";
  }
};

// What becomes of a kernel's text. tests/emulator/as_machine_code.cpp may have ptxas compile it.
inline isa::Module (*load_kernel)(const std::string& text) = [](const std::string& text) {
  return isa::load({.file = "test.ptx", .text = text});
};

template <class Out>
struct KernelRun {
  std::vector<Out> out;
  emulator::LaunchResult result;
};

// Runs `module` in place of the kernel's own text. The output buffer has `count` elements, and starts as zeros.
template <class Out, class In = std::uint32_t>
KernelRun<Out> launch(const isa::Module& module, const TestKernel& kernel, std::size_t count,
                      const std::vector<In>& in) {
  memory::DeviceMemory memory(memory::address_width_of(module));
  const memory::Allocation input = memory.allocate("in", in.size() * sizeof(In));
  const memory::Allocation output = memory.allocate("out", count * sizeof(Out));
  if (!in.empty()) std::memcpy(input.host, in.data(), input.size);
  emulator::LoadedModule loaded(module, memory, kernel.load_options);

  const auto pointer = [](const memory::Allocation& buffer) {
    const auto bytes = std::as_bytes(std::span(&buffer.address, 1));
    return std::vector<std::byte>(bytes.begin(), bytes.end());
  };
  const emulator::Launch request{.kernel = *module.find_function(kernel.name),
                                 .grid = {kernel.blocks},
                                 .block = {kernel.threads, kernel.rows, kernel.layers},
                                 .dynamic_shared = kernel.dynamic_shared,
                                 .arguments = {pointer(input), pointer(output)},
                                 .cluster = kernel.cluster};
  KernelRun<Out> run{std::vector<Out>(count), kernel.run(loaded, request, kernel.options)};
  run.result.faulting_instruction = nullptr;  // the module is about to go
  if (count != 0) std::memcpy(run.out.data(), output.host, output.size);
  return run;
}

template <class Out, class In = std::uint32_t>
KernelRun<Out> launch(const TestKernel& kernel, std::size_t count, const std::vector<In>& in = {}) {
  return launch<Out>(load_kernel(kernel.text()), kernel, count, in);
}

// The output of a kernel that must not fault.
template <class Out, class In = std::uint32_t>
std::vector<Out> output_of(const TestKernel& kernel, std::size_t count, const std::vector<In>& in = {}) {
  KernelRun<Out> run = launch<Out>(kernel, count, in);
  if (run.result.fault) throw support::Error(*run.result.fault);
  return std::move(run.out);
}

// What each thread leaves in the register `d`, which has T's width.
template <class T, class In = std::uint32_t>
std::vector<T> eval_each(TestKernel kernel, const std::vector<In>& in = {}) {
  const std::string type = ".b" + std::to_string(8 * sizeof(T));
  kernel.body = ".reg " + type + " d;\n" + kernel.body + "\nmad.wide.u32 %d15, %t, " + std::to_string(sizeof(T)) +
                ", %out; st.global" + type + " [%d15], d;";
  return output_of<T>(kernel, std::size_t{kernel.threads} * kernel.blocks, in);
}

template <class T>
T eval(std::string_view body) {
  return eval_each<T>({.body = std::string(body)}).front();
}

}  // namespace ptxemu::test

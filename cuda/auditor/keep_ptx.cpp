#include "cuda/auditor/keep_ptx.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace ptxemu::cuda::auditor {
namespace {

// The shape of both nvrtcCompileProgram and nvJitLinkCreate.
using TakesOptions = int(void* subject, int count, const char* const* options);

constexpr int most_options = 1024;
constexpr std::size_t most_calls = 16;

// A process may hold several versions of a library, so each call has a slot, and a wrapper for that slot.
std::array<std::atomic<TakesOptions*>, most_calls> wrapped_calls;

bool contains(const char* text, const char* part) { return text != nullptr && std::strstr(text, part) != nullptr; }

bool asks_for_machine_code(const char* option) { return contains(option, "sm_") && !contains(option, "/"); }

bool keeps_ptx(const char* option) {
  constexpr std::array spellings{"-lineinfo", "--generate-line-info", "-G", "-g", "--device-debug"};
  return option != nullptr &&
         std::ranges::any_of(spellings, [&](const char* spelling) { return std::strcmp(option, spelling) == 0; });
}

int call_keeping_ptx(TakesOptions* call, void* subject, int count, const char* const* options) {
  if (options == nullptr || count < 0 || count >= most_options ||
      std::none_of(options, options + count, asks_for_machine_code) ||
      std::any_of(options, options + count, keeps_ptx)) {
    return call(subject, count, options);
  }
  std::array<const char*, most_options> more{};
  *std::copy_n(options, count, more.begin()) = "-lineinfo";
  return call(subject, count + 1, more.data());
}

template <std::size_t Slot>
int wrapper(void* subject, int count, const char* const* options) {
  return call_keeping_ptx(wrapped_calls[Slot], subject, count, options);
}

constexpr auto wrappers = []<std::size_t... Slots>(std::index_sequence<Slots...>) {
  return std::array{&wrapper<Slots>...};
}(std::make_index_sequence<most_calls>());

TakesOptions* wrap(TakesOptions* call) {
  for (std::size_t slot = 0; slot < most_calls; ++slot) {
    TakesOptions* held = nullptr;
    if (wrapped_calls[slot].compare_exchange_strong(held, call) || held == call) return wrappers[slot];
  }
  return call;
}

}  // namespace

bool is_compiler(std::string_view library) {
  return library.find("libnvrtc") != std::string_view::npos || library.find("libnvJitLink") != std::string_view::npos;
}

std::uintptr_t bind_keeping_ptx(std::string_view name, std::uintptr_t address) {
  // nvJitLink's header calls versioned symbols, such as __nvJitLinkCreate_13_0.
  const bool is_link = name == "nvJitLinkCreate" || name.starts_with("__nvJitLinkCreate_");
  if (!is_link && name != "nvrtcCompileProgram") return address;
  return reinterpret_cast<std::uintptr_t>(wrap(reinterpret_cast<TakesOptions*>(address)));
}

}  // namespace ptxemu::cuda::auditor

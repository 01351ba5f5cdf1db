// An auditor for the dynamic loader, see rtld-audit(7), that makes NVRTC and nvJitLink keep the PTX in their cubins.
//
// They do so when given -lineinfo. Python packages find their own copies of them by path, and the calls by dlsym, so
// neither the library path nor a preloaded definition could add that option.
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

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

extern "C" {

[[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  return std::min<unsigned>(version, LAV_CURRENT);
}

[[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t, std::uintptr_t*) {
  const bool is_compiler = contains(object->l_name, "libnvrtc") || contains(object->l_name, "libnvJitLink");
  return is_compiler ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

[[gnu::visibility("default")]] std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned, std::uintptr_t*,
                                                           std::uintptr_t*, unsigned*, const char* name) {
  // nvJitLink's header calls versioned symbols, such as __nvJitLinkCreate_13_0.
  const bool is_link = std::strcmp(name, "nvJitLinkCreate") == 0 || contains(name, "__nvJitLinkCreate_");
  if (!is_link && std::strcmp(name, "nvrtcCompileProgram") != 0) return symbol->st_value;
  return reinterpret_cast<std::uintptr_t>(wrap(reinterpret_cast<TakesOptions*>(symbol->st_value)));
}

}  // extern "C"

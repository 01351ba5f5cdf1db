#include "cuda/auditor/patching.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>
#include <tuple>

#include "isa/containers/elf.h"

namespace ptxemu::cuda::auditor {
namespace {

struct Refusal {
  std::atomic<const std::string*> message;
  int error;
};

// A stub has room for 16 bits of an argument, so it passes an index into this.
std::array<Refusal, 1 << 16> refusals;
std::uint16_t next_refusal = 0;

int answer_refused(std::uint32_t argument) {
  Refusal& refusal = refusals[argument % refusals.size()];
  if (const std::string* message = refusal.message.exchange(nullptr))
    std::ignore = write(STDERR_FILENO, message->data(), message->size());
  return refusal.error;
}

// No call that is patched is variadic, so rax is free.
void put_jump(std::uint8_t* code, std::uintptr_t target) {
  std::memcpy(code, "\x48\xb8", 2);  // mov rax, target
  std::memcpy(code + 2, &target, sizeof(target));
  std::memcpy(code + 10, "\xff\xe0", 2);  // jmp rax
}

}  // namespace

Stub jump_to(std::uintptr_t target) {
  Stub stub{};
  put_jump(stub.data(), target);
  return stub;
}

Stub return_zero() { return {0x31, 0xc0, 0xc3}; }  // xor eax, eax; ret

Stub refuse(std::string_view call, int error) {
  const std::uint16_t index = next_refusal++;
  refusals[index].message = new std::string("ptxemu: error: " + std::string(call) + " is not implemented\n");
  refusals[index].error = error;
  Stub stub{0x66, 0xbf, static_cast<std::uint8_t>(index), static_cast<std::uint8_t>(index >> 8)};  // mov di, index
  put_jump(&stub[4], reinterpret_cast<std::uintptr_t>(&answer_refused));
  return stub;
}

void apply(const std::vector<Patch>& patches, std::string_view elf, std::uintptr_t base) {
  if (patches.empty()) return;
  const isa::ElfSection code = isa::section_named(isa::sections_of(elf), ".text");
  const std::vector<std::uint64_t> starts = isa::function_starts(elf);
  const std::uintptr_t skipped = (base + code.address) % sysconf(_SC_PAGESIZE);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives the address as a number
  char* const mapped = reinterpret_cast<char*>(base + code.address);
  if (mprotect(mapped - skipped, skipped + code.size, PROT_READ | PROT_WRITE) != 0) return;
  for (const Patch& patch : patches) {
    const std::uint64_t offset = patch.function - code.address;
    if (offset > code.bytes.size() || code.bytes.size() - offset < sizeof(Stub)) continue;
    const auto next = std::ranges::upper_bound(starts, patch.function);
    if (next != starts.end() && *next - patch.function < sizeof(Stub)) continue;
    // Two names may share a function, and the first patch holds. The file may also have been replaced.
    if (code.bytes.substr(offset, sizeof(Stub)) != std::string_view(mapped + offset, sizeof(Stub))) continue;
    std::ranges::copy(patch.stub, mapped + offset);
  }
  mprotect(mapped - skipped, skipped + code.size, PROT_READ | PROT_EXEC);
}

}  // namespace ptxemu::cuda::auditor

#include "verify/inputs/generated_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/types.h"
#include "memory/address_space.h"
#include "memory/typed_array.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/uses.h"

namespace ptxemu::verify {
namespace {

// The pages this near a pointer make one buffer, so that an element's index counts from the pointer.
constexpr std::uint64_t reach_of_a_pointer = 1 << 20;
constexpr std::uint64_t slab_size = GeneratedAddresses::spacing;

std::uint64_t start_of_page(std::uint64_t address) { return address / GeneratedPage::size * GeneratedPage::size; }

}  // namespace

// Bytes that the original does not read are random, so that any store to them shows.
void FirstContents::fill(std::uint64_t start, std::span<std::byte> bytes) const {
  // Without the top bit of its exponent, a float of any type is finite.
  const std::uint64_t kept = profile_.zeroed.contains(addresses_.region_of(start)) ? 0
                             : profile_.finite                                     ? 0xbfff'bfff'bfff'bfff
                                                                                   : ~std::uint64_t{0};
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += sizeof(std::uint64_t)) {
    const std::uint64_t noise = Rng(~profile_.seed, start + offset).next() & kept;
    std::memcpy(&bytes[offset], &noise, sizeof(noise));
  }
}

GeneratedPage& FirstContents::page_at(std::uint64_t start) {
  const auto [entry, added] = pages_.try_emplace(start);
  if (added) {
    entry->second.bytes = storage_.emplace_back();
    fill(start, entry->second.bytes);
  }
  return entry->second;
}

std::uint8_t FirstContents::settle(std::uint64_t address, const InferredUse& use, std::uint8_t written) {
  GeneratedPage& page = page_at(start_of_page(address));
  const std::uint32_t size = use.size();
  const std::uint8_t open = ~(page.marked(address, size) | written) & ((1U << size) - 1);
  if (open == 0) return 0;
  const std::uint64_t bits = element_at(address, use, profile_, addresses_);
  for (std::uint32_t byte = 0; byte < size; ++byte) {
    if ((open >> byte & 1) != 0)
      page.bytes[address % GeneratedPage::size + byte] = static_cast<std::byte>(bits >> 8 * byte);
  }
  page.mark(address, size);
  Region& region = regions_[addresses_.region_of(address)];
  if (region.first_read == nullptr) region.first_read = &use;
  return open;
}

void FirstContents::note_store(std::uint64_t address, isa::Type type) {
  std::optional<isa::Type>& known = regions_[addresses_.region_of(address)].written_as;
  const auto is_real = [](isa::Type each) { return isa::kind_of(each) == isa::TypeKind::floating; };
  if (!known || known == type) {
    known = type;
  } else if (isa::bytes_of(*known) != isa::bytes_of(type) || is_real(*known) != is_real(type)) {
    known = isa::Type::b8;
  }
}

workload::Buffer FirstContents::buffer_of(std::uint64_t start, std::uint64_t end, std::string name) const {
  memory::Bytes bytes(end - start);
  fill(start, bytes);
  for (auto page = pages_.lower_bound(start); page != pages_.end() && page->first < end; ++page) {
    std::ranges::copy(page->second.bytes, &bytes[page->first - start]);
  }
  isa::Type type = isa::Type::b32;
  if (const auto region = regions_.find(addresses_.region_of(start)); region != regions_.end()) {
    type = region->second.written_as ? *region->second.written_as : region->second.first_read->type;
  }
  return {.name = std::move(name), .data = memory::TypedArray::of_bytes(type, std::move(bytes)), .address = start};
}

std::vector<workload::Buffer> FirstContents::as_buffers(
    const std::map<std::uint64_t, std::string>& pointer_names) const {
  std::vector<workload::Buffer> buffers;
  for (auto page = pages_.begin(); page != pages_.end();) {
    const std::uint64_t pointer = addresses_.region_of(page->first);
    const auto named = pointer_names.find(pointer);
    const bool at_pointer = named != pointer_names.end() && page->first - pointer < reach_of_a_pointer;
    const std::uint64_t start = at_pointer ? pointer : page->first;
    const auto joins = [&](std::uint64_t next, std::uint64_t end) {
      return (next == end && next != pointer) || (at_pointer && next - pointer < reach_of_a_pointer);
    };
    std::uint64_t end = 0;
    do {
      end = page->first + GeneratedPage::size;
    } while (++page != pages_.end() && joins(page->first, end));

    std::string name = named == pointer_names.end() ? fmt::format("memory_at_{:#x}", start) : named->second;
    if (named != pointer_names.end() && start > pointer) name += fmt::format("_plus_{}", start - pointer);
    if (named != pointer_names.end() && start < pointer) name += fmt::format("_minus_{}", pointer - start);
    buffers.push_back(buffer_of(start, end, std::move(name)));
  }
  return buffers;
}

GeneratedMemory::GeneratedMemory(FirstContents& first, memory::DeviceMemory& device, std::size_t most_pages)
    : first_(first), most_pages_(most_pages) {
  device.handle_unmapped([this](std::uint64_t address, std::uint64_t length) { return holder_of(address, length); });
}

std::optional<memory::Allocation> GeneratedMemory::holder_of(std::uint64_t address, std::uint64_t length) {
  const std::uint64_t start = start_of_page(address);
  const GeneratedPage* const first = touch(start);
  if (first == nullptr) return std::nullopt;
  std::uint64_t end = start + GeneratedPage::size;
  for (; end < address + length; end += GeneratedPage::size) {
    if (touch(end) == nullptr) return std::nullopt;
  }
  if (start / slab_size != (end - 1) / slab_size) return std::nullopt;
  return memory::Allocation{.address = start, .size = end - start, .host = first->bytes.data()};
}

GeneratedPage* GeneratedMemory::touch(std::uint64_t address) {
  const std::uint64_t start = start_of_page(address);
  if (start == last_start_) return last_page_;
  auto page = pages_.find(start);
  if (page == pages_.end()) {
    if (pages_.size() >= most_pages_ || !first_.addresses().can_be_generated(start)) return nullptr;
    auto& slab = slabs_[start / slab_size];
    if (!slab) slab = std::make_unique_for_overwrite<std::array<std::byte, slab_size>>();
    page = pages_.emplace(start, GeneratedPage{std::span(*slab).subspan(start % slab_size, GeneratedPage::size)}).first;
    std::ranges::copy(first_.page_at(start).bytes, page->second.bytes.begin());
  }
  last_start_ = start;
  return last_page_ = &page->second;
}

const GeneratedPage* GeneratedMemory::find(std::uint64_t address) const {
  const auto page = pages_.find(start_of_page(address));
  return page != pages_.end() ? &page->second : nullptr;
}

bool GeneratedMemory::is_within(const GeneratedMemory& other) const {
  return std::ranges::all_of(pages_, [&](const auto& entry) {
    const GeneratedPage* theirs = other.find(entry.first);
    const GeneratedPage& expected = theirs != nullptr ? *theirs : first_.page_at(entry.first);
    return std::memcmp(entry.second.bytes.data(), expected.bytes.data(), GeneratedPage::size) == 0;
  });
}

bool GeneratedMemory::holds_the_same_as(const GeneratedMemory& other) const {
  return is_within(other) && other.is_within(*this);
}

}  // namespace ptxemu::verify

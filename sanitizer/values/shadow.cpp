#include "sanitizer/values/shadow.h"

#include <span>

namespace ptxemu::sanitizer {

void WordShadow::reset(std::uint32_t warps, ShadowRegister count, bool untouched) {
  warps_ = warps;
  untouched_ = untouched;
  tainted_warps_.clear();
  words_.clear();
  grow(count);
}

void WordShadow::grow(ShadowRegister count) {
  if (count <= tainted_warps_.size()) return;
  tainted_warps_.resize(count, untouched_ ? all_warps() : 0);
  // Given a value, resize() would build each copy on the stack in halves, and stall on reading it back.
  const std::size_t had = words_.size();
  words_.resize(index_of(count, 0));
  if (!untouched_) return;
  for (LaneBits& word : std::span(words_).subspan(had)) word.tainted = emulator::all_lanes;
}

void WordShadow::make_untouched(ShadowRegister reg, std::uint32_t warp, emulator::LaneMask lanes) {
  if (lanes == 0) return;
  LaneBits& word = words_[index_of(reg, warp)];
  word.tainted |= lanes;
  word.detailed &= ~lanes;
  tainted_warps_[reg] |= emulator::lane_bit[warp];
}

void WordShadow::make_untouched(ShadowRegister reg) {
  std::fill_n(&words_[index_of(reg, 0)], warps_, LaneBits{emulator::all_lanes});
  tainted_warps_[reg] = all_warps();
}

Taint WordShadow::get(ShadowRegister reg, emulator::ThreadId thread) const {
  const std::size_t index = index_of(reg, thread.warp);
  if ((words_[index].tainted & emulator::lane_bit[thread.lane]) == 0) return {};
  if ((words_[index].detailed & emulator::lane_bit[thread.lane]) == 0) return {.bits = 0xffff'ffff};
  return (*details_[index])[thread.lane];
}

void WordShadow::set(ShadowRegister reg, emulator::ThreadId thread, const Taint& taint) {
  const auto bits = static_cast<std::uint32_t>(taint.bits);
  if (bits == 0) return clean(reg, thread.warp, emulator::lane_bit[thread.lane]);
  const std::size_t index = index_of(reg, thread.warp);
  if (details_.size() <= index) details_.resize(words_.size());
  if (!details_[index]) details_[index] = std::make_unique<emulator::Lanes<Taint>>();
  (*details_[index])[thread.lane] = {bits, taint.origin};
  words_[index].tainted |= emulator::lane_bit[thread.lane];
  words_[index].detailed |= emulator::lane_bit[thread.lane];
  tainted_warps_[reg] |= emulator::lane_bit[thread.warp];
}

Taint WordShadow::get_byte(ShadowRegister reg, std::uint32_t index, emulator::ThreadId thread) const {
  Taint taint = get(reg + index / 4, thread);
  taint.bits = taint.bits >> index % 4 * 8 & 0xff;
  return taint;
}

void WordShadow::set_byte(ShadowRegister reg, std::uint32_t index, emulator::ThreadId thread, const Taint& taint) {
  const std::uint32_t shift = index % 4 * 8;
  Taint word = get(reg + index / 4, thread);
  word.bits &= ~(std::uint64_t{0xff} << shift);
  // The newer origin wins, unless it alone may be padding.
  const bool keeps_origin = word.bits != 0 && taint.origin.may_be_padding && word.origin.site != FirstRead::unread;
  if ((taint.bits & 0xff) != 0 && !keeps_origin) word.origin = taint.origin;
  word.bits |= (taint.bits & 0xff) << shift;
  set(reg + index / 4, thread, word);
}

void WordShadow::copy(ShadowRegister to, const WordShadow& source, ShadowRegister from, std::uint32_t warp,
                      emulator::LaneMask lanes) {
  const LaneBits word = source.words_[source.index_of(from, warp)];
  clean(to, warp, lanes & ~word.tainted);
  make_untouched(to, warp, lanes & word.tainted & ~word.detailed);
  for (const std::uint32_t lane : emulator::SetBits(lanes & word.tainted & word.detailed)) {
    set(to, {warp, lane}, source.get(from, {warp, lane}));
  }
}

ByteShadow::Lines& ByteShadow::lines_of(std::uint64_t line) {
  const bool written = written_ && pages_.find(line / lines_per_page) == nullptr;
  Page& page = pages_[line / lines_per_page];
  if (!page.lines) {
    page.lines = std::make_unique<Lines>();
    if (!written) page.lines->unwritten.fill(~ByteMask{0});
  }
  return *page.lines;
}

void ByteShadow::mark(std::uint64_t address, std::uint64_t size, bool written) {
  for (const std::uint64_t end = address + size; address < end;) {
    const std::uint64_t count = std::min(end - address, page_size - address % page_size);
    if (count == page_size && written == written_) {
      pages_.erase(address / page_size);
    } else if (count == page_size && !written) {
      pages_[address / page_size].lines.reset();
    } else {
      for_each_line(address, count, [&](std::uint64_t line, ByteMask bytes) {
        if (written) return write(line, bytes);
        Lines& lines = lines_of(line);
        lines.unwritten[line % lines_per_page] |= bytes;
        lines.copied[line % lines_per_page] &= ~bytes;
        lines.padding[line % lines_per_page] &= ~bytes;
      });
    }
    address += count;
  }
}

void ByteShadow::reset() {
  pages_.for_each([this](Page& page) {
    if (!page.lines) return;
    page.lines->unwritten.fill(written_ ? 0 : ~ByteMask{0});
    page.lines->copied = page.lines->padding = {};
  });
}

std::optional<FirstRead> ByteShadow::get(std::uint64_t address) {
  const std::uint64_t line = address / line_size;
  if ((unwritten(line) >> address % line_size & 1) == 0) return std::nullopt;
  const Lines& lines = lines_of(line);
  const bool copied = (lines.copied[line % lines_per_page] >> address % line_size & 1) != 0;
  FirstRead origin = copied ? lines.origins[address % page_size / 4] : FirstRead{};
  origin.may_be_padding = (lines.padding[line % lines_per_page] >> address % line_size & 1) != 0;
  return origin;
}

void ByteShadow::taint_byte(std::uint64_t address, const FirstRead& origin) {
  const std::uint64_t line = address / line_size;
  Lines& lines = lines_of(line);
  const ByteMask byte = bit_range(address % line_size, 1);
  lines.unwritten[line % lines_per_page] |= byte;
  lines.copied[line % lines_per_page] |= byte;
  ByteMask& padding = lines.padding[line % lines_per_page];
  padding = origin.may_be_padding ? padding | byte : padding & ~byte;
  lines.origins.resize(page_size / 4);
  lines.origins[address % page_size / 4] = origin;
}

void ByteShadow::mark_padding(std::uint64_t line, ByteMask bytes) {
  Lines& lines = lines_of(line);
  lines.unwritten[line % lines_per_page] |= bytes;
  lines.padding[line % lines_per_page] |= bytes;
}

ByteMask ByteShadow::padding(std::uint64_t line) {
  const Page* page = pages_.find(line / lines_per_page);
  if (page == nullptr || !page->lines) return 0;
  return page->lines->padding[line % lines_per_page] & page->lines->unwritten[line % lines_per_page];
}

}  // namespace ptxemu::sanitizer

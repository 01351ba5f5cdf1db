// The sanitizer's two containers: a page table for a sparse address space, and a map of per-block state.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ptxemu::sanitizer {

inline constexpr std::uint32_t lines_per_page = 64;

template <class Page>
class PageTable {
 public:
  bool empty() const { return pages_.empty(); }

  Page* find(std::uint64_t number) {
    Recent& recent = recent_for(number);
    if (recent.number != number) [[unlikely]] {
      const auto found = pages_.find(number);
      recent = {number, found != pages_.end() ? &found->second : nullptr};
    }
    return recent.page;
  }
  Page& operator[](std::uint64_t number) {
    Page* page = find(number);
    if (page == nullptr) [[unlikely]] {
      page = recent_for(number).page = &pages_[number];
    }
    return *page;
  }
  void erase(std::uint64_t number) {
    pages_.erase(number);
    recent_for(number) = {};
  }

  const std::unordered_map<std::uint64_t, Page>& pages() const { return pages_; }
  template <class Visitor>
  void for_each(Visitor visit) {
    for (auto& [number, page] : pages_) visit(page);
  }

 private:
  struct Recent {
    std::uint64_t number = ~std::uint64_t{0};
    Page* page = nullptr;
  };

  // Upper bits are mixed in so that buffers whose sizes are powers of two do not evict each other.
  Recent& recent_for(std::uint64_t number) { return recent_[(number + (number >> 8) * 37) % recent_.size()]; }

  std::unordered_map<std::uint64_t, Page> pages_;
  std::array<Recent, 256> recent_;
};

// State for each resident block. A retired block's state is reused for a later block without being cleared.
template <class State>
class Residents {
 public:
  State& operator[](std::uint64_t block) {
    if (block != latest_block_) [[unlikely]] {
      select(block);
    }
    return *latest_;
  }
  void retire(std::uint64_t block) {
    idle_.push_back(std::move(states_.extract(block).mapped()));
    latest_block_ = none;
  }

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  [[gnu::noinline]] void select(std::uint64_t block) {
    std::unique_ptr<State>& state = states_[block];
    if (!state && !idle_.empty()) {
      state = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!state) state = std::make_unique<State>();
    latest_block_ = block;
    latest_ = state.get();
  }

  std::unordered_map<std::uint64_t, std::unique_ptr<State>> states_;
  std::vector<std::unique_ptr<State>> idle_;
  std::uint64_t latest_block_ = none;
  State* latest_ = nullptr;
};

}  // namespace ptxemu::sanitizer

#include "hosting/verification.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/dynamic_bitset.hpp>
#include <cstring>
#include <set>
#include <utility>

#include "verify/module_pair.h"

namespace ptxemu::hosting {
namespace {

// A program's memory has no types. Garbage in one byte of a number can reach its others, so bytes would be too fine.
constexpr std::size_t word_size = 4;

std::uint32_t word_at(std::span<const std::byte> bytes, std::size_t index) {
  std::uint32_t word = 0;
  std::memcpy(&word, &bytes[index * word_size], std::min(word_size, bytes.size() - index * word_size));
  return word;
}

using Thread = std::pair<std::uint64_t, std::uint32_t>;  // block, thread

std::map<Thread, std::string> outputs_of(const RunDiff& take) {
  std::map<Thread, std::string> outputs;
  for (const emulator::PrintedText& printed : take.result.output)
    outputs[{printed.block, printed.thread}] += printed.text;
  return outputs;
}

// The words of memory, and the threads' outputs, in which a take departs from the reference.
class Departures {
 public:
  // All three must outlive describe_first().
  Departures(const MemorySnapshot& snapshot, const RunDiff& reference, const RunDiff& other)
      : snapshot_(snapshot), reference_(reference), other_(other) {
    for (const RunDiff* take : {&reference, &other}) {
      for (const auto& entry : take->written) compare_allocation(entry.first);
    }
    std::map<Thread, std::array<std::string, 2>> outputs;
    for (auto& [thread, text] : outputs_of(reference)) outputs[thread][0] = std::move(text);
    for (auto& [thread, text] : outputs_of(other)) outputs[thread][1] = std::move(text);
    std::erase_if(outputs, [](const auto& entry) { return entry.second[0] == entry.second[1]; });
    outputs_ = std::move(outputs);
  }

  bool empty() const { return words_.empty() && outputs_.empty(); }

  // Forgets all that `noise` has too. Returns whether there was any.
  bool subtract(const Departures& noise) {
    bool any = std::erase_if(outputs_, [&](const auto& entry) { return noise.outputs_.contains(entry.first); }) > 0;
    for (auto& [address, words] : words_) {
      const auto noisy = noise.words_.find(address);
      if (noisy == noise.words_.end()) continue;
      any |= words.intersects(noisy->second);
      words -= noisy->second;
    }
    std::erase_if(words_, [](const auto& entry) { return entry.second.none(); });
    return any;
  }

  std::string describe_first(std::string_view when) const {
    if (words_.empty()) {
      const auto& [thread, texts] = *outputs_.begin();
      return fmt::format("thread {} of block {} prints {:.80?} in the original, but {:.80?} {}", thread.second,
                         thread.first, texts[0], texts[1], when);
    }
    const auto& [address, words] = *words_.begin();
    const std::size_t index = words.find_first();
    const memory::Allocation* holder = snapshot_.memory().global().find(address, 0);
    return fmt::format("the word at byte {} of {} is {:#010x} in the original, but {:#010x} {}; {} of {} words differ",
                       index * word_size,
                       holder != nullptr ? fmt::format("'{}'", holder->name) : "a block of the device's heap",
                       word_at(snapshot_.bytes_after(reference_, address), index),
                       word_at(snapshot_.bytes_after(other_, address), index), when, words.count(), words.size());
  }

 private:
  void compare_allocation(std::uint64_t address) {
    const std::span<const std::byte> want = snapshot_.bytes_after(reference_, address);
    const std::span<const std::byte> got = snapshot_.bytes_after(other_, address);
    // Where the heaps differ in their blocks, so do the pointers to them.
    if (got.size() != want.size() || want.empty() || words_.contains(address)) return;
    if (std::memcmp(got.data(), want.data(), want.size()) == 0) return;
    boost::dynamic_bitset<>& words = words_[address];
    words.resize((want.size() + word_size - 1) / word_size);
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = word_at(got, i) != word_at(want, i);
  }

  const MemorySnapshot& snapshot_;
  const RunDiff& reference_;
  const RunDiff& other_;
  std::map<std::uint64_t, boost::dynamic_bitset<>> words_;  // by the allocation's address
  std::map<Thread, std::array<std::string, 2>> outputs_;
};

workload::Failure mismatch(std::string message) {
  return {workload::Status::mismatch, {.kind = support::ErrorKind::mismatch, .message = std::move(message)}};
}

workload::Failure inconclusive(const std::string& difference) {
  return {workload::Status::inconclusive,
          {.kind = support::ErrorKind::inconclusive,
           .message = "the sides differ only where the original's own result is not repeatable: " + difference,
           .hint = "the original depends on the order of its warps, or copies something that it never wrote"}};
}

class LaunchVerifier {
 public:
  LaunchVerifier(MemorySnapshot& snapshot, KernelVersion original, const emulator::Launch& launch,
                 emulator::LaunchOptions options)
      : snapshot_(snapshot),
        original_(original),
        launch_(launch),
        options_(std::move(options)),
        before_(snapshot.run(original, launch, options_)) {
    options_.max_instructions = verify::allowance_for(before_.result.counters.warp_instructions);
    options_.blocks_per_sm = before_.result.blocks_per_sm;
  }

  const std::optional<support::Diagnostic>& original_fault() const { return before_.result.fault; }

  std::optional<workload::Failure> compare_with(KernelVersion rewrite, std::string_view when) {
    const RunDiff after = snapshot_.run(rewrite, launch_, options_);
    if (after.result.fault) {
      workload::Failure failure{workload::Status::mismatch, *after.result.fault};
      failure.diagnostic.message += fmt::format("; the fault is only {}", when);
      return failure;
    }
    Departures departures(snapshot_, before_, after);
    if (departures.empty()) return std::nullopt;
    const std::string first = departures.describe_first(when);
    return any_is_repeatable(departures) ? mismatch(departures.describe_first(when)) : inconclusive(first);
  }

 private:
  // Reruns the original on other garbage and schedules, and discards what then changes.
  bool any_is_repeatable(Departures& departures) {
    emulator::LaunchOptions varied = options_;
    std::uint64_t reruns = verify::reruns_if_steady;
    for (std::uint64_t seed = 1; seed <= reruns && !departures.empty(); ++seed) {
      varied.garbage_seed = seed;
      varied.schedule = verify::all_schedules[seed % verify::all_schedules.size()];
      const RunDiff again = snapshot_.run(original_, launch_, varied);
      if (again.result.fault) return false;
      if (departures.subtract(Departures(snapshot_, before_, again))) reruns = verify::reruns_if_changing;
    }
    return !departures.empty();
  }

  MemorySnapshot& snapshot_;
  KernelVersion original_;
  const emulator::Launch& launch_;
  emulator::LaunchOptions options_;
  RunDiff before_;
};

}  // namespace

std::optional<workload::Failure> verify_launch(MemorySnapshot& snapshot, KernelVersions& kernel,
                                               const HostedLaunch& request, const emulator::Launch& launch,
                                               emulator::LaunchOptions options) {
  options.threads = 1;
  options.fresh_garbage = true;
  LaunchVerifier verifier(snapshot, kernel.original(), launch, std::move(options));
  if (verifier.original_fault()) return workload::Failure{workload::Status::fault, *verifier.original_fault()};
  try {
    std::optional<workload::Failure> physical = verifier.compare_with(kernel.allocated(request), "after allocation");
    if (physical && physical->status == workload::Status::mismatch) return physical;
    std::optional<workload::Failure> ordinary = verifier.compare_with(kernel.allocated_as_ordinary_ptx(request),
                                                                      "after allocation, when it runs as ordinary PTX");
    return ordinary ? ordinary : physical;
  } catch (const support::Error& error) {
    // The original ran, so the program can go on.
    const bool is_wrong = error.diagnostic().kind == support::ErrorKind::internal;
    return workload::Failure{is_wrong ? workload::Status::mismatch : workload::Status::inconclusive,
                             error.diagnostic()};
  }
}

}  // namespace ptxemu::hosting

#include "workload/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "emulator/machine/launch.h"
#include "isa/types.h"
#include "memory/comparison.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "support/progress.h"
#include "workload/workload.h"

namespace ptxemu::workload {
namespace {

constexpr std::size_t excerpt_length = 80;

std::string tally_of(const WrongElement& wrong) {
  const bool alone = wrong.differing == 1;
  std::string tally = fmt::format("{} of {} elements differ{}", wrong.differing, wrong.count, alone ? "s" : "");
  // +0 and -0 differ, but by no ulp.
  if (wrong.most_ulps.value_or(0) == 0) return tally;
  return fmt::format("{}, by {}{} ulp{}", tally, alone ? "" : "up to ", *wrong.most_ulps,
                     wrong.most_ulps == 1U ? "" : "s");
}

Failure mismatch(std::string message, std::optional<WrongElement> element = {}) {
  return {Status::mismatch, {.kind = support::ErrorKind::mismatch, .message = std::move(message)}, std::move(element)};
}

// Quotes the text from a little before `position`.
std::string excerpt_of(std::string_view text, std::size_t position) {
  const std::size_t start = position - std::min(position, excerpt_length / 2);
  return fmt::format("{}{:?}{}", start > 0 ? "..." : "", text.substr(start, excerpt_length),
                     start + excerpt_length < text.size() ? "..." : "");
}

}  // namespace

WrongElement first_wrong(const std::string& name, std::span<const std::byte> got, memory::ArrayView want,
                         const boost::dynamic_bitset<>& differing) {
  const std::uint64_t index = differing.find_first();
  const memory::ArrayView actual{want.type, got};
  const auto ulps_at = [&](std::uint64_t at) { return memory::ulps_between(want.type, actual[at], want[at]); };
  std::optional<std::uint64_t> most_ulps;
  for (std::uint64_t at = index; at < differing.size(); at = differing.find_next(at)) {
    most_ulps = std::max(most_ulps, ulps_at(at));
  }
  return {.array = name,
          .index = index,
          .got = memory::describe_element(want.type, actual[index]),
          .want = memory::describe_element(want.type, want[index]),
          .differing = differing.count(),
          .count = differing.size(),
          .ulps = ulps_at(index),
          .most_ulps = most_ulps};
}

std::optional<Failure> check_expectations(std::span<const Expectation> expectations, std::span<const NamedArray> arrays,
                                          std::string_view when) {
  for (const Expectation& expectation : expectations) {
    const support::Activity checking("checking " + expectation.buffer);
    const memory::Bytes bytes = expectation.data.bytes();
    const memory::ArrayView want{expectation.data.type(), bytes};
    const auto is_named = [&](const NamedArray& array) {
      return array.is_buffer() && array.name == expectation.buffer;
    };
    const std::span<const std::byte> got = std::ranges::find_if(arrays, is_named)->contents.bytes;
    const auto differing = memory::differing_elements(got, want, expectation.tolerance);
    if (differing.none()) continue;
    const WrongElement wrong = first_wrong(expectation.buffer, got, want, differing);
    Failure failure = mismatch(fmt::format("{}[{}] is {}{}{}, but {} is expected; {}", wrong.array, wrong.index,
                                           wrong.got, when.empty() ? "" : " ", when, wrong.want, tally_of(wrong)),
                               wrong);
    failure.diagnostic.file = expectation.file_line.file;
    failure.diagnostic.where.line = expectation.file_line.line;
    return failure;
  }
  return std::nullopt;
}

Differences::Differences(std::vector<NamedArray> reference, const Execution& reference_execution,
                         const std::vector<NamedArray>& others, const Execution& other_execution, Printing printing)
    : printing_(printing) {
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const std::span<const std::byte> other = others[i].contents.bytes;
    // Runs from one snapshot share the bytes that neither changed.
    if (other.data() == reference[i].contents.bytes.data()) continue;
    auto differing = memory::differing_elements(other, reference[i].contents, std::nullopt);
    if (differing.any()) arrays_[i] = {std::move(reference[i]), other, others[i].address, std::move(differing)};
  }
  const auto gather = [&](const Execution& execution, std::string Outputs::* side) {
    std::multiset<std::string_view> whole;
    for (std::size_t launch = 0; launch < execution.launches.size(); ++launch) {
      for (const emulator::PrintedText& printed : execution.launches[launch].output) {
        if (printing == Printing::as_a_whole) {
          whole.insert(printed.text);
        } else {
          outputs_[{execution.first_launch + launch, printed.block, printed.thread}].*side += printed.text;
        }
      }
    }
    for (const std::string_view text : whole) outputs_[{}].*side += text;
  };
  gather(reference_execution, &Outputs::reference);
  gather(other_execution, &Outputs::other);
  std::erase_if(outputs_, [](const auto& entry) { return entry.second.reference == entry.second.other; });
}

bool Differences::subtract(const Differences& noise, Grain grain) {
  bool any = std::erase_if(outputs_, [&](const auto& entry) { return noise.outputs_.contains(entry.first); }) > 0;
  for (const auto& [position, noisy] : noise.arrays_) {
    const auto own = arrays_.find(position);
    if (own == arrays_.end()) continue;
    any |= own->second.differing.intersects(noisy.differing);
    own->second.differing -= noisy.differing;
    if (grain == Grain::array || own->second.differing.none()) arrays_.erase(own);
  }
  return any;
}

std::optional<Differences::Element> Differences::first_element() const {
  if (arrays_.empty()) return std::nullopt;
  const Array& array = arrays_.begin()->second;
  const std::uint32_t size = isa::bytes_of(array.reference.contents.type);
  const std::uint64_t offset = array.differing.find_first() * size;
  Element element{.reference_address = array.reference.address + offset, .size = size};
  if (array.other_address != 0) element.other_address = array.other_address + offset;
  return element;
}

Failure Differences::first(std::string_view when) const {
  if (!arrays_.empty()) {
    const auto& [reference, other, other_address, differing] = arrays_.begin()->second;
    if (reference.kind == NamedArray::Kind::untyped) {
      const std::uint64_t index = differing.find_first();
      return mismatch(fmt::format(
          "the word at byte {} of {} is {:#010x} in the original, but {:#010x} {}; {} of {} words differ",
          index * sizeof(std::uint32_t), reference.name, reference.contents[index],
          memory::ArrayView{reference.contents.type, other}[index], when, differing.count(), differing.size()));
    }
    const WrongElement wrong = first_wrong(reference.name, other, reference.contents, differing);
    return mismatch(
        fmt::format("{}{}[{}] is {} in the original, but {} {}; {}", reference.is_buffer() ? "" : "variable ",
                    wrong.array, wrong.index, wrong.want, wrong.got, when, tally_of(wrong)),
        wrong);
  }
  const auto& [launch, block, thread] = outputs_.begin()->first;
  const auto& [reference, other] = outputs_.begin()->second;
  const std::size_t position = std::ranges::mismatch(reference, other).in1 - reference.begin();
  if (printing_ == Printing::as_a_whole) {
    return mismatch(fmt::format("the printf output, once sorted, is {} in the original, but {} {}",
                                excerpt_of(reference, position), excerpt_of(other, position), when));
  }
  return mismatch(fmt::format(
      "the printf output of thread {} of block {} in launch {} is {} in the original, but {} {}; {} in all differ{}",
      thread, block, launch, excerpt_of(reference, position), excerpt_of(other, position), when, outputs_.size(),
      outputs_.size() == 1 ? "s" : ""));
}

}  // namespace ptxemu::workload

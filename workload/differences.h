// How the results of a run differ from those of another, or from what is expected.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "memory/typed_array.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/workload.h"

namespace ptxemu::workload {

// `differing` has a bit set for each element of `got` that is wrong, and at least one.
WrongElement first_wrong(const std::string& name, std::span<const std::byte> got, memory::ArrayView want,
                         const boost::dynamic_bitset<>& differing);

// The first expectation that does not hold. `when` says which run this was, if there are several.
std::optional<Failure> check_expectations(std::span<const Expectation> expectations, std::span<const NamedArray> arrays,
                                          std::string_view when = {});

// The elements and the threads' outputs that differ between two runs of a workload.
class Differences {
 public:
  struct Array {
    NamedArray reference;
    std::span<const std::byte> other;
    std::uint64_t other_address = 0;
    boost::dynamic_bitset<> differing;
  };
  // Runs with the same launches are compared thread by thread, and others by the set of all that was printed.
  enum class Printing : std::uint8_t { by_thread, as_a_whole };

  // Compares bit for bit. `others` has an array of the same size for each of the reference's. Their bytes must outlive
  // the uses of arrays() and first().
  Differences(std::vector<NamedArray> reference, const Execution& reference_execution,
              const std::vector<NamedArray>& others, const Execution& other_execution,
              Printing printing = Printing::by_thread);

  // Only the arrays that differ, by their positions among the reference's.
  const std::map<std::size_t, Array>& arrays() const { return arrays_; }
  bool empty() const { return arrays_.empty() && outputs_.empty(); }
  void clear() {
    arrays_.clear();
    outputs_.clear();
  }
  // Removes each element, or each whole array, that also differs in `noise`, which must have the same reference run.
  // Returns whether the two had a difference in common.
  enum class Grain : std::uint8_t { element, array };
  bool subtract(const Differences& noise, Grain grain = Grain::element);

  // Removes the elements that `excuses(position, array)` returns, as a predicate of their index.
  template <class Excuses>
  void excuse(Excuses excuses) {
    for (auto& [position, array] : arrays_) {
      const auto is_excused = excuses(position, std::as_const(array));
      for (std::size_t at = array.differing.find_first(); at < array.differing.size();
           at = array.differing.find_next(at))
        array.differing[at] = !is_excused(at);
    }
    std::erase_if(arrays_, [](const auto& entry) { return entry.second.differing.none(); });
  }

  // An element's address in each run.
  struct Element {
    std::uint64_t reference_address = 0;
    std::optional<std::uint64_t> other_address;  // nothing if that run lacks the array
    std::uint32_t size = 0;
  };
  // The element that first() describes, unless that is a thread's output.
  std::optional<Element> first_element() const;
  // Describes the first difference. `when` says what the other run was: "after allocation".
  Failure first(std::string_view when) const;

 private:
  using Thread = std::tuple<std::size_t, std::uint64_t, std::uint32_t>;  // launch, block, thread
  struct Outputs {
    std::string reference;
    std::string other;
  };

  Printing printing_;
  std::map<std::size_t, Array> arrays_;
  std::map<Thread, Outputs> outputs_;
};

}  // namespace ptxemu::workload

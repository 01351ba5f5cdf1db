// The inputs of the probes. Recordings depend on every bit, so only the standard's fully specified generator is used.
#pragma once

#include <cstdint>
#include <functional>
#include <random>

#include "isa/types.h"

namespace ptxemu::test {

using Random = std::mt19937_64;
// Gives a thread its value of one operand.
using Draw = std::function<std::uint64_t(std::uint32_t thread, Random& random)>;

// Among this many threads, the first two operands meet in every pair of edge values, and then in random ones.
inline constexpr std::uint32_t threads_for_edges = 4096;

// For an instruction's nth source. A packed type has a value in each element.
Draw edges_then_random(isa::Type type, std::uint32_t nth);

// Matrices come in this many kinds: ordinary, widely spread, tiny, huge, with infinities and NaNs, and mostly zeros.
inline constexpr std::uint32_t kinds_of_matrix = 6;
// 64 bits of a matrix's elements.
std::uint64_t matrix_elements(isa::Type type, std::uint32_t kind, Random& random);
// Says in each four bits which half of a sparse matrix is stored.
std::uint64_t sparsity_metadata(isa::Type type, Random& random);

}  // namespace ptxemu::test

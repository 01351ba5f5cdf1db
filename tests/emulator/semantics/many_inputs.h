// Runs an instruction on many inputs in one launch, with each kind of handler that the host can run.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/helpers/kernel.h"

namespace ptxemu::test {

// The bits of the registers a, b, c and e.
using Operands = std::array<std::uint64_t, 4>;
using Inputs = std::vector<Operands>;
// The widths of d, and then of as many of a, b, c and e as are used. A predicate has width 1.
using Widths = std::vector<int>;

inline constexpr std::string_view newest_header = ".version 9.1\n.target sm_100a\n.address_size 64\n";

constexpr std::uint64_t ones(int width) { return width >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width) - 1; }

inline std::string with_operands(const std::string& body, const Widths& widths) {
  std::string text = "mad.wide.u32 %d0, %t, 32, %in; mad.wide.u32 %d1, %t, 8, %out;\n";
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const char name = "dabce"[i];
    text += widths[i] == 1 ? fmt::format(".reg .pred {};", name) : fmt::format(".reg .b{} {};", widths[i], name);
    if (i == 0) continue;
    text += widths[i] == 1 ? fmt::format("ld.global.u32 %r0, [%d0+{}]; setp.ne.u32 {}, %r0, 0;\n", 8 * (i - 1), name)
                           : fmt::format("ld.global.b{} {}, [%d0+{}];\n", widths[i], name, 8 * (i - 1));
  }
  return text + body +
         (widths[0] == 1 ? "selp.u32 %r0, 1, 0, d; st.global.u32 [%d1], %r0;"
                         : fmt::format("st.global.b{} [%d1], d;", widths[0]));
}

// What `body` leaves in d for each input. All kinds of handler must agree in every bit.
inline std::vector<std::uint64_t> results_of(const std::string& body, const Widths& widths, Inputs inputs,
                                             std::string_view header = newest_header) {
  const std::size_t count = inputs.size();
  constexpr std::uint32_t block = 250;  // not whole warps, so that partial masks are run too
  TestKernel kernel{.body = with_operands(body, widths),
                    .header = std::string(header),
                    .threads = block,
                    .blocks = static_cast<std::uint32_t>((count + block - 1) / block)};
  kernel.options.fresh_garbage = false;
  inputs.resize(std::size_t{block} * kernel.blocks);
  std::vector<std::uint64_t> results = output_of<std::uint64_t>(kernel, inputs.size(), inputs);
  for (const emulator::HostTarget host : host_targets()) {
    if (host == emulator::best_host_target()) continue;
    kernel.load_options.host = host;
    EXPECT_TRUE(results == output_of<std::uint64_t>(kernel, inputs.size(), inputs)) << body << " differs by host";
  }
  results.resize(count);
  return results;
}

// Reports the first input whose result `accepts` refuses.
inline void check_each(const std::string& body, const Widths& widths, const Inputs& inputs,
                       const std::function<bool(const Operands&, std::uint64_t)>& accepts) {
  const std::vector<std::uint64_t> results = results_of(body, widths, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (accepts(inputs[i], results[i])) continue;
    const auto& [a, b, c, e] = inputs[i];
    ADD_FAILURE() << fmt::format("{} gave {:#x} for a={:#x} b={:#x} c={:#x} e={:#x}", body, results[i], a, b, c, e);
    return;
  }
}

// Only the low bits of the expected value, as many as d has, are compared.
inline void expect_each(const std::string& body, const Widths& widths, const Inputs& inputs,
                        const std::function<std::uint64_t(const Operands&)>& expected) {
  check_each(body, widths, inputs,
             [&](const Operands& in, std::uint64_t result) { return result == (expected(in) & ones(widths[0])); });
}

// Evaluates a single case: `body` has constant operands, and writes a d of this width.
inline std::uint64_t result_of(int width, const std::string& body, std::string_view header = newest_header) {
  return results_of(body, {width}, {{}}, header).front();
}

// The same, where the operands must be registers.
inline std::uint64_t result_of(const Widths& widths, const std::string& body, const Operands& operands) {
  return results_of(body, widths, {operands}).front();
}

// Every pair of the edge values as a and b, and then random values with some edge values among them.
inline Inputs edges_and_random(const std::vector<std::uint64_t>& edges, std::size_t random_count,
                               const std::function<std::uint64_t(std::mt19937_64&)>& draw) {
  std::mt19937_64 random(1);
  const auto edge = [&] { return edges[random() % edges.size()]; };
  const auto any = [&] { return random() % 4 == 0 ? edge() : draw(random); };
  Inputs inputs;
  for (const std::uint64_t a : edges) {
    for (const std::uint64_t b : edges) inputs.push_back({a, b, edge(), edge()});
  }
  for (std::size_t i = 0; i < random_count; ++i) inputs.push_back({any(), any(), any(), any()});
  return inputs;
}

inline Inputs integer_inputs(int width) {
  const std::uint64_t top = std::uint64_t{1} << (width - 1);
  std::vector<std::uint64_t> edges = {0, 1, 2, 15, 16, 31, 32, 33, 63, 64, 65, 255, 256, top - 1, top, top + 1};
  edges.insert(edges.end(), {ones(width / 2), ones(width / 2) + 1, ones(width) - 1, ones(width)});
  for (std::uint64_t& edge : edges) edge &= ones(width);
  return edges_and_random(edges, 600, [=](std::mt19937_64& random) {
    const std::uint64_t bits = random() & ones(width);
    return random() % 2 == 0 ? bits : bits >> random() % width;
  });
}

// Every value of a.
inline Inputs all_values(int width) {
  Inputs inputs(std::size_t{1} << width);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i][0] = i;
  return inputs;
}

struct IntegerType {
  bool is_signed = false;
  int width = 0;

  std::string name() const { return fmt::format("{}{}", is_signed ? 's' : 'u', width); }
  __int128_t least() const { return is_signed ? -(__int128_t{1} << (width - 1)) : 0; }
  __int128_t greatest() const { return least() + ones(width); }
  __int128_t value(std::uint64_t bits) const {
    const __int128_t low = bits & ones(width);
    return low > greatest() ? low - ones(width) - 1 : low;
  }
  __int128_t clamped(__int128_t x) const { return x < least() ? least() : x > greatest() ? greatest() : x; }
};

inline constexpr IntegerType s32{true, 32};

inline std::vector<IntegerType> integer_types(std::initializer_list<int> widths = {16, 32, 64}) {
  std::vector<IntegerType> types;
  for (const int width : widths) types.insert(types.end(), {{false, width}, {true, width}});
  return types;
}

}  // namespace ptxemu::test

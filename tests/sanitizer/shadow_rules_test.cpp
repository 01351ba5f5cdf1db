// Checks the shadow rules against the functions of emulator/semantics/, on every op that the instruction table decodes
// to.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "emulator/loaded_module.h"
#include "isa/validation/validator.h"
#include "sanitizer/values/shadow_rules.h"
#include "sanitizer/values/taint_rules.h"
#include "tests/helpers/sample_instructions.h"

namespace ptxemu::sanitizer {
namespace {

using emulator::Op;
using emulator::Primitive;
using std::uint64_t;

// Instructions for the ops that only constant operands, old targets or parameters decode to.
constexpr std::array further_samples{"shl.b16 %b16_0, %b16_1, 3;",
                                     "shl.b32 %b32_0, %b32_1, 5;",
                                     "shl.b64 %b64_0, %b64_1, 37;",
                                     "shr.s16 %b16_0, %b16_1, 3;",
                                     "shr.u32 %b32_0, %b32_1, 5;",
                                     "shr.s64 %b64_0, %b64_1, 37;",
                                     "shf.r.wrap.b32 %b32_0, %b32_1, %b32_2, 9;",
                                     "mul.wide.s32 %b64_0, %b32_1, 16;",
                                     "mul.wide.u32 %b64_0, %b32_1, 4;",
                                     "xor.b32 %b32_0, %b32_1, %b32_1;",
                                     "sub.s64 %b64_0, %b64_1, %b64_1;",
                                     "sub.sat.s32 %b32_0, %b32_1, %b32_1;",
                                     "subc.cc.u32 %b32_0, %b32_1, %b32_1;",
                                     "lop3.b32 %b32_0, %b32_1, %b32_2, %b32_3, 0xca;",
                                     "ld.global.s8 %b64_0, [%b64_1];",
                                     "ld.shared.u32 %b32_0, in_shared[%b32_1];",
                                     "mbarrier.inval.shared.b64 [%b32_1];",
                                     "ld.param.s8 %b32_0, [argument+1];",
                                     "st.param.b16 [argument+2], %b16_0;"};

struct SampleOp {
  Op op;
  std::string instruction;
};

// One sample of each kind of op that has a lane function.
class SampleOps {
 public:
  SampleOps() {
    for (const isa::Chapter& chapter : isa::chapters()) {
      for (const isa::Form& form : chapter.forms) {
        for (const test::SampleInstruction& sample : test::samples_of(form, 24)) add(sample.text(), sample.since);
      }
    }
    for (const char* instruction : further_samples) add(instruction, "8.0/90");
  }

  std::vector<SampleOp> ops;

 private:
  void add(const std::string& instruction, const isa::Level& level) {
    const isa::Module module = isa::load({"sample.ptx", test::sample_module(std::vector{instruction}, level)});
    if (!emulator::unsupported_instructions(module).empty()) return;
    memory::DeviceMemory memory(memory::address_width_of(module));
    emulator::LoadedModule loaded(module, memory);
    const emulator::Program& program = loaded.program(*module.find_function("sample"));
    EXPECT_NO_THROW(TaintRules(program, ShadowLayout(program))) << instruction;
    for (const Op& op : program.ops) {
      if (op.semantics.function == nullptr) continue;
      const bool same_sources = op.sources.size() > 1 && op.sources[0] == op.sources[1];
      const auto settings = std::bit_cast<std::array<char, sizeof(op.settings)>>(op.settings);
      if (seen_.emplace(op.semantics.primitive, op.semantics.function, settings, same_sources).second)
        ops.push_back({op, instruction});
    }
  }

  std::set<std::tuple<Primitive, const void*, std::array<char, sizeof(emulator::Settings)>, bool>> seen_;
};

class Inputs {
 public:
  // Counts and selectors are mostly small, and a wrong rule may show only with values just above 255.
  uint64_t value() {
    switch (random_() % 4) {
      case 0: return random_() % 70;
      case 1: return 256 + random_() % 70;
      default: return random_();
    }
  }
  uint64_t unknown() {
    switch (random_() % 6) {
      case 0: return uint64_t{1} << random_() % 64;
      case 1: return uint64_t{0xff} << random_() % 8 * 8;
      case 2: return random_();
      default: return 0;
    }
  }
  uint64_t any() { return random_(); }

 private:
  std::mt19937_64 random_{1};
};

// Fills each source from `make`, within its type. Two sources that are one slot have one value.
template <class Make>
LaneValues sources_for(const Op& op, Make make) {
  const std::span<const isa::Type> types = op.semantics.function->sources;
  LaneValues values{};
  for (std::size_t i = 0; i < types.size(); ++i) values[i] = make() & ~uint64_t{0} >> (64 - isa::bits_of(types[i]));
  if (types.size() > 1 && op.sources[0] == op.sources[1]) values[1] = values[0];
  return values;
}

// Empty if no other values of the unknown bits change a bit that the rule calls known.
std::string counterexample(const Op& op, Inputs& inputs) {
  const BitRule rule = shadow_rule_of(op.semantics.primitive)->bits;
  const auto evaluate = [&](const LaneValues& sources) {
    return op.semantics.function->evaluate(op.settings, sources);
  };
  const LaneValues values = sources_for(op, [&] { return inputs.value(); });
  const LaneValues unknown = sources_for(op, [&] { return inputs.unknown(); });
  const LaneValues results = evaluate(values);
  const LaneValues spoiled = rule(op, values, unknown);
  if (rule(op, values, {}) != LaneValues{}) return "its rule taints a result although every source is written";
  for (int attempt = 0; attempt < 4; ++attempt) {
    LaneValues others = sources_for(op, [&] { return attempt == 0 ? ~uint64_t{0} : inputs.any(); });
    for (std::size_t i = 0; i < others.size(); ++i) others[i] = values[i] ^ (others[i] & unknown[i]);
    const LaneValues changed = evaluate(others);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (const uint64_t missed = (results[i] ^ changed[i]) & ~spoiled[i]; missed != 0) {
        const std::size_t count = op.sources.size();
        return fmt::format(
            "its rule misses the bits {:#x} of result {}, for the sources {:#x} with the bits {:#x} unwritten", missed,
            i, fmt::join(std::span(values).first(count), ", "), fmt::join(std::span(unknown).first(count), ", "));
      }
    }
  }
  return {};
}

TEST(ShadowRules, EveryPrimitiveHasOne) {
  for (std::size_t i = 0; i < emulator::primitive_names.size(); ++i) {
    EXPECT_TRUE(shadow_rule_of(static_cast<Primitive>(i)))
        << "give " << emulator::primitive_names[i] << " a case in sanitizer/values/shadow_rules.cpp";
  }
}

TEST(ShadowRules, CoverEveryBitThatAnUnwrittenOneCanChange) {
  Inputs inputs;
  // No PTX has this one, whose rule is all_bits.
  std::set<Primitive> tested{Primitive::check_division};
  for (const auto& [op, instruction] : SampleOps().ops) {
    const auto rule = shadow_rule_of(op.semantics.primitive);
    ASSERT_TRUE(rule && rule->bits != nullptr) << instruction << " needs a rule for its bits";
    tested.insert(op.semantics.primitive);
    std::string failure;
    for (int trial = 0; trial < 400 && failure.empty(); ++trial) failure = counterexample(op, inputs);
    EXPECT_EQ(failure, "") << "the primitive " << name_of(op.semantics.primitive) << ", in " << instruction
                           << "\nmend its rule in sanitizer/values/shadow_rules.cpp; all_bits is always right";
  }
  for (std::size_t i = 0; i < emulator::primitive_names.size(); ++i) {
    const auto rule = shadow_rule_of(static_cast<Primitive>(i));
    EXPECT_TRUE(!rule || rule->bits == nullptr || tested.contains(static_cast<Primitive>(i)))
        << "no sample has the primitive " << emulator::primitive_names[i];
  }
}

TEST(Primitives, WithTheirTypesAndTraitsNameOneFunctionEach) {
  using Types = std::vector<isa::Type>;
  std::map<std::tuple<Primitive, Types, Types, bool, bool, bool>, const SampleOp*> named;
  const SampleOps samples;
  for (const SampleOp& sample : samples.ops) {
    const auto& [primitive, element, packed, flushes, directed, function] = sample.op.semantics;
    const Types sources(function->sources.begin(), function->sources.end());
    const Types results(function->results.begin(), function->results.end());
    const SampleOp* first =
        named.try_emplace({primitive, packed ? Types{element} : sources, results, packed, flushes, directed}, &sample)
            .first->second;
    EXPECT_EQ(first->op.semantics.function, function)
        << name_of(primitive) << ", in " << first->instruction << " and " << sample.instruction;
  }
}

}  // namespace
}  // namespace ptxemu::sanitizer

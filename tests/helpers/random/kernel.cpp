// Random kernels: their statements, their control flow and their calls.
//
// Each function leaves out a random part of the patterns, so that some are rich in what others lack.
#include "tests/helpers/random/kernel.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "tests/helpers/random/writer.h"

namespace ptxemu::test {
namespace {

using Patterns = std::initializer_list<std::string_view>;

// Single instructions, which may get a guard.
const Patterns arithmetic = {"add.u32 $R, $r, $i",
                             "sub.u32 $R, $r, $r",
                             "xor.b32 $R, $r, $i",
                             "mad.lo.u32 $R, $r, $k, $r",
                             "mul.hi.u32 $R, $r, $i",
                             "shf.l.wrap.b32 $R, $r, $r, $i",
                             "lop3.b32 $R, $r, $r, $r, 0x96",
                             "shl.b32 $R, $r, 2",
                             "bfi.b32 $R, $r, $r, $n, 7",
                             "and.b32 $R, $r, 0xffff",
                             "mov.b32 $R, $r",
                             "mov.b32 $R, $k",
                             "mov.u32 $R, %tid.x",
                             "mov.u32 $R, %laneid",
                             "selp.b32 $R, $r, $i, $p",
                             "fma.rn.f32 $R, $r, $r, $r",
                             "cvt.rn.f32.u32 $R, $r",
                             "add.u64 $D, $d, $d",
                             "add.u64 $D, $d, $k",
                             "mad.wide.u32 $D, $r, $i, $d",
                             "mul.wide.s32 $D, $r, 4",
                             "mul.lo.u64 $D, $d, $k",
                             "shr.u64 $D, $d, $n",
                             "mov.b64 $D, $d",
                             "mov.b64 $D, {$r, $r}",
                             "mov.b64 {$R, $R}, $d",
                             "cvt.u64.u32 $D, $r",
                             "cvt.s64.s32 $D, $r",
                             "cvt.u32.u64 $R, $d",
                             "selp.b64 $D, $d, $d, $p",
                             "add.f64 $D, $d, $d",
                             "cvt.u16.u32 $H, $r",
                             "cvt.s32.s16 $R, $h",
                             "mad.lo.u16 $H, $h, $h, $h",
                             "mov.b16 $H, $h",
                             "mov.b32 $R, {$h, $h}",
                             "mov.b32 {$H, $H}, $r",
                             "mov.b64 $D, {$h, $h, $h, $h}",
                             "cvt.u8.u32 $B, $r",
                             "cvt.s32.s8 $R, $b",
                             "mov.b32 $R, {$b, $b, $b, $b}",
                             "mov.b128 $Q, {$d, $d}",
                             "mov.b128 {$D, $D}, $q",
                             "setp.lt.u32 $P, $r, $i",
                             "setp.gt.s64 $P|$P, $d, $d",
                             "setp.lt.xor.s32 $P, $r, $r, !$p",
                             "xor.pred $P, $p, $p",
                             "not.pred $P, $p",
                             "mov.pred $P, $p",
                             "ld.const.u32 $R, [constants+8]",
                             "ld.const.v2.u32 {$R, $R}, [constants]",
                             "ld.global.v4.u32 {$R, $R, $R, $R}, [data+16]",
                             "ld.global.s8 $D, [data+3]"};

// Single instructions on the array `fixed`, which registers could hold.
const Patterns fixed_array = {"st.local.u32 [fixed+4], $r", "st.local.v2.u32 [fixed+8], {$r, $r}",
                              "ld.local.u32 $R, [fixed+12]", "ld.local.v2.u32 {$R, $R}, [fixed]"};

const Patterns indexed_array = {
    "and.b32 $0, $r, 12; cvt.u64.u32 $5, $0; mov.u64 $6, indexed; add.u64 $5, $5, $6; st.local.u32 [$5], $r",
    "and.b64 $5, $d, 8; mov.u64 $6, indexed; cvta.local.u64 $6, $6; add.u64 $5, $5, $6; ld.u64 $D, [$5]",
    "and.b64 $5, $d, 15; mov.u64 $6, indexed; add.u64 $5, $5, $6; ld.local.u8 $H, [$5]"};

const Patterns sequences = {
    "add.cc.u32 $R, $r, $r; addc.cc.u32 $R, $r, $r; addc.u32 $R, $r, $i",
    "sub.cc.u64 $D, $d, $d; xor.b32 $R, $r, $r; subc.u64 $D, $d, $d",
    "mad.lo.cc.u32 $R, $r, $r, $r; madc.hi.u32 $R, $r, $r, $r",
    "and.b32 $0, $r, 1; mul.wide.u32 $5, $0, 16; mov.u64 $6, data; add.u64 $5, $6, $5; ld.global.v2.u64 {$D, $D}, [$5]",
    "mov.u32 $0, %tid.x; mov.u32 $1, %ntid.x; mad.lo.u32 $R, $1, $k, $0"};

// Patterns for the kernel only, where all of a block's threads run together.
const Patterns collective = {
    "shfl.sync.bfly.b32 $R, $r, $n, 31, -1",
    "shfl.sync.up.b32 $R|$P, $r, $n, 0, -1",
    "vote.sync.ballot.b32 $R, $p, -1",
    "vote.sync.any.pred $P, !$p, -1",
    "bar.red.popc.u32 $R, 0, $p",
    "ld.param.u32 $R, [scale]",
    ("mov.u32 $0, exchange; mad.lo.u32 $1, %thread, 4, $0; st.shared.u32 [$1], $r; bar.sync 0; "
     "and.b32 $2, $r, 124; add.u32 $2, $2, $0; ld.shared.u32 $R, [$2]; bar.sync 0"),
    "st.global.u32 [%out+4], $r",
    "atom.global.add.u64 $D, [%out+8], $d"};

// Every function takes the depth of calls that it may still make, and then one value for each letter.
struct Signature {
  std::string name;
  bool in_registers = false;
  char result = 'r';
  std::string parameters;

  std::string declaration(std::string_view as) const {
    const std::string_view space = in_registers ? "reg" : "param";
    std::string text = fmt::format("(.{0} .{1} result) {2}(.{0} .b32 depth", space, type_of_letter(result), as);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      text += fmt::format(", .{} .{} in{}", space, type_of_letter(parameters[i]), i);
    }
    return text + ")";
  }
  bool is_like(const Signature& other) const { return declaration("_") == other.declaration("_"); }
};

class FunctionGenerator {
 public:
  FunctionGenerator(Rng& rng, std::vector<Signature> callees)
      : rng_(rng), callees_(std::move(callees)), writer_(rng, capacities(rng)) {}

  std::string kernel(std::uint32_t instructions) && {
    in_kernel_ = together_ = true;
    calls_left_ = instructions / 20;
    writer_.write(
        "mov.u32 $0, %tid.z; mov.u32 $1, %ntid.y; mov.u32 $2, %tid.y; mad.lo.u32 $0, $0, $1, $2; "
        "mov.u32 $1, %ntid.x; mov.u32 $2, %tid.x; mad.lo.u32 %thread, $0, $1, $2");
    writer_.write(fmt::format(
        "ld.param.u64 $5, [out]; mad.wide.u32 %out, %thread, {}, $5; mad.lo.u32 %sum, %thread, 2654435761, $k",
        RandomKernel::bytes_per_thread));
    write_body(instructions);
    writer_.write("st.global.u32 [%out], %sum");
    if (rng_.one_in(2)) writer_.write("ret");
    return fmt::format(
        ".entry random_kernel(.param .u64 out, .param .u32 scale) {{\n"
        "  .reg .b32 %thread;\n  .reg .b64 %out;\n  .shared .align 4 .b8 exchange[256];\n{}{}}}\n",
        arrays_, writer_.text());
  }

  std::string function(const Signature& signature) && {
    signature_ = signature;
    receive('r', "%depth", "depth");
    writer_.write("mov.u32 $0, %laneid; mad.lo.u32 %sum, $0, $k, %depth");
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
      const std::string reg = writer_.new_register(signature.parameters[i]);
      receive(signature.parameters[i], reg, fmt::format("in{}", i));
      writer_.observe(reg);
      writer_.offer(signature.parameters[i], reg);
    }
    write_body(rng_.from(1, 25));
    write_return();
    return fmt::format(".func {} {{\n  .reg .b32 %depth;\n{}{}}}\n", signature.declaration(signature.name), arrays_,
                       writer_.text());
  }

 private:
  static std::map<char, std::uint32_t> capacities(Rng& rng) {
    const std::uint32_t predicates = rng.one_in(4) ? 12 : 3;
    return {{'p', predicates},      {'b', rng.from(1, 3)}, {'h', rng.from(1, 4)},
            {'r', rng.from(2, 16)}, {'d', rng.from(1, 6)}, {'q', rng.from(1, 2)}};
  }

  void write_body(std::uint32_t instructions) {
    choose(guardable_, arithmetic);
    choose(unguardable_, sequences);
    if (rng_.one_in(3)) add_array("fixed", guardable_, fixed_array);
    if (rng_.one_in(3)) add_array("indexed", unguardable_, indexed_array);
    for (std::uint32_t i = rng_.below(in_kernel_ ? 12 : 3); i > 0; --i) writer_.write("mad.lo.u32 $R, %sum, $k, $r");
    if (rng_.one_in(4)) {
      for (std::uint32_t i = rng_.from(4, 14); i > 0; --i) writer_.write("setp.lt.u32 $P, $r, $k");
    }
    for (const std::uint32_t end = writer_.instructions() + instructions; writer_.instructions() < end;) statement();
    writer_.observe_all();
  }

  void choose(std::vector<std::string_view>& chosen, Patterns patterns) {
    chosen.push_back(*patterns.begin());
    for (const std::string_view pattern : patterns) {
      if (rng_.one_in(2)) chosen.push_back(pattern);
    }
  }

  void add_array(std::string_view name, std::vector<std::string_view>& chosen, Patterns patterns) {
    arrays_ += fmt::format("  .local .align 16 .b8 {}[16];\n", name);
    writer_.write(fmt::format("st.local.v2.u32 [{0}], {{$r, $r}}; st.local.v2.u32 [{0}+8], {{$r, %sum}}", name));
    chosen.insert(chosen.end(), patterns);
  }

  // Statements.

  void statement() {
    constexpr std::uint32_t deepest = 3;
    const std::uint32_t choice = rng_.below(nesting_ < deepest ? 30 : 25);
    if (choice < 18) {
      writer_.write(rng_.pick(guardable_), /*guarded=*/choice < 3);
    } else if (choice < 20) {
      writer_.write(rng_.pick(unguardable_));
    } else if (choice < 22) {
      writer_.write(together_ ? collective.begin()[rng_.below(collective.size())] : "add.u32 %sum, %sum, $r");
    } else if (choice < 24) {
      call();
    } else {
      constexpr std::array others = {&FunctionGenerator::partial_write, &FunctionGenerator::branch,
                                     &FunctionGenerator::branch,        &FunctionGenerator::loop,
                                     &FunctionGenerator::loop,          &FunctionGenerator::tangle};
      (this->*others[choice - 24])();
    }
  }

  // Statements that some paths skip or repeat, and all threads run together only if `uniform`.
  void region(bool uniform, const auto& finish) {
    const bool was_together = std::exchange(together_, together_ && uniform);
    ++nesting_;
    writer_.in_region([&] {
      for (std::uint32_t i = rng_.below(5); i > 0; --i) statement();
      finish();
    });
    --nesting_;
    together_ = was_together;
  }

  void region(bool uniform) {
    region(uniform, [] {});
  }

  // A predicate that no statement overwrites.
  std::string condition(bool uniform = false) {
    const std::string predicate = writer_.new_register('p');
    writer_.write(fmt::format(
        "{}; setp.ne.u32 {}, $0, 0",
        uniform ? "ld.param.u32 $1, [scale]; bfe.u32 $0, $1, $n, 1" : "xor.b32 $1, $r, %sum; bfe.u32 $0, $1, $n, 1",
        predicate));
    return predicate;
  }

  // A register that is written, and later read, on some paths only.
  void partial_write() {
    const std::string predicate = condition();
    const std::string reg = writer_.new_register('r');
    const std::string skip = writer_.new_label();
    const bool branches = rng_.one_in(2);
    writer_.write(fmt::format(fmt::runtime(branches ? "@!{0} bra {2}; not.b32 {1}, $r" : "@{0} not.b32 {1}, $r"),
                              predicate, reg, skip));
    writer_.write_label(skip);
    writer_.write(rng_.pick(guardable_));
    writer_.write(fmt::format("@{} xor.b32 %sum, %sum, {}", predicate, reg));
  }

  void branch() {
    const bool uniform = together_ && rng_.one_in(3);
    const std::string otherwise = writer_.new_label();
    const std::string test = uniform || rng_.one_in(2) ? condition(uniform) : "$p";
    writer_.write(fmt::format("@{} bra {}", test, otherwise));
    if (!in_kernel_ && rng_.one_in(4)) {
      region(uniform, [&] { write_return(); });
      writer_.write_label(otherwise);
      return;
    }
    region(uniform);
    if (rng_.one_in(2)) {
      writer_.write_label(otherwise);
      return;
    }
    const std::string end = writer_.new_label();
    writer_.write("bra " + end);
    writer_.write_label(otherwise);
    region(uniform);
    writer_.write_label(end);
  }

  void loop() {
    const bool uniform = rng_.one_in(2);
    const std::string trips = writer_.new_register('r');
    const std::string again = writer_.new_register('p');
    const std::string top = writer_.new_label();
    const std::string end = writer_.new_label();
    writer_.write(fmt::format(fmt::runtime(uniform ? "mov.u32 {}, 2" : "and.b32 {}, $r, 3"), trips));
    writer_.write_label(top);
    region(uniform, [&] {
      if (!uniform && rng_.one_in(3)) writer_.write("@$p bra " + end);
      if (rng_.one_in(3)) rotate();
    });
    writer_.write(fmt::format("sub.u32 {0}, {0}, 1; setp.gt.s32 {1}, {0}, 0; @{1} bra {2}", trips, again, top));
    writer_.write_label(end);
  }

  // Round a loop, this makes phis that need each other's registers.
  void rotate() {
    const char letter = rng_.pick(std::string_view("rrdhp"));
    const std::string first = writer_.new_register(letter);
    std::string to = first;
    for (std::uint32_t left = rng_.from(3, 4); left > 0; --left) {
      const std::string from = left == 1 ? first : writer_.source(letter);
      writer_.write(fmt::format("mov.{} {}, {}", type_of_letter(letter), std::exchange(to, from), from));
    }
  }

  // Regions that jump into each other at random, which is mostly irreducible. A fuel counter makes it terminate.
  void tangle() {
    const std::string fuel = writer_.new_register('r');
    const std::string spent = writer_.new_register('p');
    const std::string end = writer_.new_label();
    std::vector<std::string> entries(rng_.from(2, 3));
    for (std::string& entry : entries) entry = writer_.new_label();
    const auto jump = [&] {
      const std::string& first = rng_.pick(entries);
      const std::string& second = rng_.pick(entries);
      if (!rng_.one_in(4)) return writer_.write(fmt::format("@{} bra {}", condition(), first));
      writer_.write(fmt::format("{0}: .branchtargets {1}, {2}, {3}, {1}; and.b32 $0, $r, 3; brx.idx $0, {0}",
                                writer_.new_label(), first, second, entries.back()));
    };
    writer_.write(fmt::format("mov.u32 {}, 4", fuel));
    jump();
    for (const std::string& entry : entries) {
      writer_.write_label(entry);
      writer_.write(fmt::format("sub.u32 {0}, {0}, 1; setp.lt.s32 {1}, {0}, 0; @{1} bra {2}", fuel, spent, end));
      region(false, jump);
    }
    writer_.write_label(end);
  }

  // Calls.

  void receive(char letter, std::string_view reg, std::string_view parameter) {
    writer_.write(fmt::format(fmt::runtime(signature_.in_registers ? "mov.{} {}, {}" : "ld.param.{} {}, [{}]"),
                              type_of_letter(letter), reg, parameter));
  }

  void write_return() {
    const std::string value = writer_.new_register(signature_.result);
    writer_.write(fmt::format(
        fmt::runtime(signature_.result == 'r' ? "xor.b32 {}, $r, %sum" : "mov.b64 {}, {{%sum, $r}}"), value));
    writer_.write(
        fmt::format(fmt::runtime(signature_.in_registers ? "mov.{} result, {}; ret" : "st.param.{} [result], {}; ret"),
                    type_of_letter(signature_.result), value));
  }

  void call() {
    if (callees_.empty() || calls_left_ == 0 || nesting_ > 1) return;
    --calls_left_;
    const std::string depth = writer_.new_register('r');
    if (in_kernel_) {
      writer_.write(fmt::format("rem.u32 {}, $r, 3", depth));
      write_call(rng_.pick(callees_), depth);
      return;
    }
    const std::string skip = writer_.new_label();
    writer_.write(fmt::format("sub.u32 {0}, %depth, 1; setp.lt.s32 {1}, {0}, 0; @{1} bra {2}", depth,
                              writer_.new_register('p'), skip));
    writer_.in_region([&] { write_call(rng_.pick(callees_), depth); });
    writer_.write_label(skip);
  }

  void write_call(const Signature& callee, const std::string& depth) {
    std::string target = callee.name;
    std::string prototype;
    if (const Signature& other = rng_.pick(callees_); other.is_like(callee) && rng_.one_in(2)) {
      target = writer_.new_register('d');
      prototype = writer_.new_label();
      writer_.write(fmt::format("mov.u64 $5, {}; mov.u64 $6, {}; selp.b64 {}, $5, $6, $p; {}: .callprototype {}",
                                callee.name, other.name, target, prototype, callee.declaration("_")));
      prototype.insert(0, ", ");
    }
    const char result = callee.result == 'r' ? 'R' : 'D';
    if (callee.in_registers) {
      std::string arguments = depth;
      for (const char letter : callee.parameters) arguments += fmt::format(", ${}", letter);
      writer_.write(fmt::format("call (${}), {}, ({}){}", result, target, arguments, prototype), rng_.one_in(3));
      return;
    }
    const std::string site = writer_.new_label();
    std::string arguments;
    for (std::size_t i = 0; i <= callee.parameters.size(); ++i) {
      const char letter = i == 0 ? 'r' : callee.parameters[i - 1];
      const std::string name = fmt::format("{}_in{}", site, i);
      writer_.write(fmt::format(".param .{0} {1}; st.param.{0} [{1}], {2}", type_of_letter(letter), name,
                                i == 0 ? depth : writer_.source(letter)));
      arguments += (i == 0 ? "" : ", ") + name;
    }
    writer_.write(fmt::format(".param .{0} {1}_out; call ({1}_out), {2}, ({3}){4}; ld.param.{0} ${5}, [{1}_out]",
                              type_of_letter(callee.result), site, target, arguments, prototype, result));
  }

  Rng& rng_;
  std::vector<Signature> callees_;
  BodyWriter writer_;
  Signature signature_;
  std::vector<std::string_view> guardable_;
  std::vector<std::string_view> unguardable_;
  std::string arrays_;
  bool in_kernel_ = false;
  bool together_ = false;  // all of the block's threads are here
  std::uint32_t nesting_ = 0;
  std::uint32_t calls_left_ = 2;
};

std::vector<Signature> random_signatures(Rng& rng) {
  std::vector<Signature> signatures;
  for (std::uint32_t count = rng.one_in(2) ? 0 : rng.from(1, 3); signatures.size() < count;) {
    Signature signature{.in_registers = rng.one_in(2), .result = rng.pick(std::string_view("rd"))};
    for (std::uint32_t i = rng.below(3); i > 0; --i) signature.parameters += rng.pick(std::string_view("rd"));
    // An indirect call needs two that are alike.
    if (!signatures.empty() && rng.one_in(2)) signature = signatures.back();
    signature.name = fmt::format("f{}", signatures.size());
    signatures.push_back(std::move(signature));
  }
  return signatures;
}

}  // namespace

RandomKernel random_kernel(std::uint64_t seed, std::uint32_t instructions) {
  constexpr auto blocks = std::to_array<isa::Dim3>({{32}, {64}, {8, 4}, {4, 4, 4}});
  Rng rng(seed);
  RandomKernel kernel{.text =
                          ".version 8.3\n.target sm_80\n.address_size 64\n"
                          ".const .align 8 .u32 constants[4] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};\n"
                          ".global .align 16 .u64 data[4] = {0xa4093822299f31d0, 0x082efa98ec4e6c89, "
                          "0x452821e638d01377, 0xbe5466cf34e90c6c};\n",
                      .block = rng.pick(blocks)};
  const std::vector<Signature> functions = random_signatures(rng);
  for (const Signature& function : functions)
    kernel.text += fmt::format(".func {};\n", function.declaration(function.name));
  const bool recurses = rng.one_in(3);
  for (auto function = functions.begin(); function != functions.end(); ++function) {
    kernel.text +=
        FunctionGenerator(rng, {functions.begin(), recurses ? functions.end() : function}).function(*function);
  }
  kernel.text += FunctionGenerator(rng, functions).kernel(instructions);
  return kernel;
}

}  // namespace ptxemu::test

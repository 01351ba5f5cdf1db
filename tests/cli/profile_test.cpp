// The command `profile`: its totals against the trace, its table, and its page in a browser.
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>

#include "tests/cli/program.h"
#include "tests/helpers/scratch.h"

namespace ptxemu::cli {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// Lanes leave a loop one by one, and take different arms in it, one of them through a call.
const std::string collatz = R"(.version 8.0
.target sm_70
.address_size 64
.global .u32 total;
.func (.param .u32 result) triple(.param .u32 n) {
  .reg .u32 %a;
  ld.param.u32 %a, [n]; mad.lo.u32 %a, %a, 3, 1; st.param.u32 [result], %a; ret;
}
.entry collatz() {
  .reg .u32 %n, %steps, %low, %peak; .reg .pred %p; .param .u32 in, out;
  mov.u32 %n, %tid.x; add.u32 %n, %n, 2; mov.u32 %steps, 0; mov.u32 %peak, 0;
loop:
  and.b32 %low, %n, 1; setp.eq.u32 %p, %low, 0;
  @%p shr.u32 %n, %n, 1;
  @%p bra next;
  st.param.u32 [in], %n; call (out), triple, (in); ld.param.u32 %n, [out]; max.u32 %peak, %peak, %n;
next:
  add.u32 %steps, %steps, 1; setp.ne.u32 %p, %n, 1;
  @%p bra loop;
  add.u32 %steps, %steps, %peak; red.global.add.u32 [total], %steps;
}
)";

// The metrics as the manual defines them, from a CSV trace: lane by lane, and with a real queue for the cache.
class Recount {
 public:
  explicit Recount(const std::string& trace) {
    std::istringstream rows(trace.substr(trace.find('\n') + 1));
    for (std::string row; std::getline(rows, row);) {
      std::istringstream text(row);
      std::array<std::string, 12> fields;
      for (std::string& field : fields) std::getline(text, field, ',');
      const auto& [launch, sm, warp, block, step, line, opcode, access, reg, bank, mask, spill] = fields;
      for (const std::string& place : {"register " + reg, "bank " + bank, "line " + line, "warp " + warp + " " + reg}) {
        ++counts[access + " " + place];
      }
      Warp& state = warps_[block + " " + warp];
      (this->*(access == "R" ? &Recount::read : &Recount::write))(state, state.registers[reg],
                                                                  std::stoul(mask, nullptr, 16), std::stoul(step));
    }
    for (const Value& value : values_) {
      ++counts[fmt::format("values read {}", std::min<std::uint64_t>(value.reads, 8))];
      counts["short"] += value.reads == 1 && value.last_read - value.written <= 3 ? 1 : 0;
      counts["never written back"] += value.written_back ? 0 : 1;
      counts["never read from the file"] += value.read_from_file ? 0 : 1;
    }
  }

  std::map<std::string, std::uint64_t> counts;

 private:
  struct Value {
    std::uint64_t written = 0;
    std::uint64_t last_read = 0;
    std::uint64_t reads = 0;
    int lanes = 0;
    bool cached = true;
    bool written_back = false;
    bool read_from_file = false;
  };
  using Register = std::array<Value*, 32>;
  struct Warp {
    std::map<std::string, Register> registers;
    std::deque<Value*> cache;
  };

  void read(Warp& /*warp*/, Register& lanes, std::uint64_t mask, std::uint64_t step) {
    std::set<Value*> touched;
    for (int lane = 0; lane < 32; ++lane) {
      if ((mask >> lane & 1) != 0 && lanes[lane] != nullptr) touched.insert(lanes[lane]);
    }
    bool hit = !touched.empty();
    for (Value* value : touched) {
      ++value->reads;
      value->last_read = step;
      value->read_from_file |= !value->cached;
      hit &= value->cached;
    }
    counts["hits"] += hit ? 1 : 0;
  }

  void write(Warp& warp, Register& lanes, std::uint64_t mask, std::uint64_t step) {
    Value& value = values_.emplace_back(Value{.written = step});
    for (int lane = 0; lane < 32; ++lane) {
      if ((mask >> lane & 1) == 0) continue;
      if (lanes[lane] != nullptr) --lanes[lane]->lanes;
      lanes[lane] = &value;
      ++value.lanes;
    }
    warp.cache.push_back(&value);
    if (warp.cache.size() <= 6) return;
    warp.cache.front()->cached = false;
    warp.cache.front()->written_back = warp.cache.front()->lanes > 0;
    warp.cache.pop_front();
  }

  std::deque<Value> values_;
  std::map<std::string, Warp> warps_;
};

class ProfileCommand : public testing::Test {
 protected:
  static Words joined(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  void expect_totals_of_trace(const Words& input) const {
    report_of(joined({"trace", "-o", scratch.path("t.csv")}, input));
    auto counts = Recount(scratch.read("t.csv")).counts;
    const Json report = report_of(joined({"profile"}, input));
    const Json& kernel = report["kernels"][0];

    const auto expect_accesses = [&](const Json& places, const std::string& name) {
      for (std::size_t index = 0; index < places["reads"].size(); ++index) {
        EXPECT_EQ(places["reads"][index], counts[fmt::format("R {} {}", name, index)]) << name << index;
        EXPECT_EQ(places["writes"][index], counts[fmt::format("W {} {}", name, index)]) << name << index;
      }
    };
    expect_accesses(kernel["by_register"], "register");
    expect_accesses(kernel["bank_designs"][0]["by_bank"], "bank");
    for (std::size_t slot = 0; slot < kernel["by_warp"].size(); ++slot) {
      expect_accesses(kernel["by_warp"][slot], fmt::format("warp {}", slot));
    }
    for (const Json& line : kernel["lines"]) EXPECT_EQ(line["reads"], counts["R line " + line["line"].dump()]) << line;
    for (const Json& bin : kernel["reads_per_value"]) {
      EXPECT_EQ(bin["values"], counts["values read " + bin["from"].dump()]) << bin;
    }
    EXPECT_GT(counts["short"], 0U);
    EXPECT_EQ(kernel["read_once_within_3"], counts["short"]);
    EXPECT_EQ(kernel["cache"]["reads_removed"], counts["hits"]);
    EXPECT_EQ(kernel["cache"]["writes_removed"], counts["never written back"]);
    EXPECT_EQ(kernel["cache"]["writes_removed_with_liveness"], counts["never read from the file"]);

    const Json& compression = kernel["compression"];
    EXPECT_EQ(compression["whole"]["writes"].get<int>() + compression["divergent"]["writes"].get<int>(),
              kernel["writes"]);
    EXPECT_EQ(kernel["warp_instructions"], report["launches"][0]["warp_instructions"]);
    EXPECT_EQ(kernel["local"]["spills"]["loads"]["bytes"], report["launches"][0]["local"]["spill_load_bytes"]);
  }

  // Two kernels. The first has source lines whose text is markup, a formula and not UTF-8; the second has `length`
  // lines, from line 11 on.
  std::string two_kernels(int length) const {
    scratch.write("=<b>&.cu", markup + "\n\"\xff\" /* script */\n");
    std::string text = R"(.version 8.0
.target sm_80
.address_size 64
.file 1 "=<b>&.cu"
.global .u32 g;
.entry _Z5firstIiEvv() { .reg .u32 %r; .reg .pred %p;
  .loc 1 1 0
  mov.u32 %r, %tid.x; setp.eq.u32 %p, %r, 0; .loc 1 2 0
  @%p st.global.u32 [g], %r; }
.entry second() { .reg .u32 %r; mov.u32 %r, %tid.x;
)";
    for (int line = 11; line < 11 + length; ++line) text += fmt::format("xor.b32 %r, %r, {};\n", line);
    scratch.write("two.ptx", text + "st.global.u32 [g], %r; }\n");
    return scratch.write("two.json", R"({"module": "two.ptx", "launches": [
      {"kernel": "first", "grid": [1], "block": [64], "args": []},
      {"kernel": "second", "grid": [1], "block": [32], "args": []}]})");
  }

  const std::string markup = "</script><img src=x><!-- a < b && c";
  test::Scratch scratch;
};

TEST_F(ProfileCommand, TotalsOfASpillingKernelAreThoseOfItsTrace) { expect_totals_of_trace({blur, "--maxreg", "32"}); }

TEST_F(ProfileCommand, TotalsOfADivergentKernelAreThoseOfItsTrace) {
  expect_totals_of_trace({scratch.write("c.ptx", collatz), "--block", "72", "--grid", "2", "--arch", "sm_20"});
}

TEST_F(ProfileCommand, PrintsTheMetricsAndTheBusiestLines) {
  const std::string text = ptxemu({"profile", blur, "--maxreg", "32"}).out;
  EXPECT_THAT(text, StartsWith("blur: 1 launch on sm_80, at 100% occupancy, as ptxemu allocates it\n"));
  for (const char* part : {"values read once", "ampere (this GPU)", "whole warps", "spill loads", "blur.ptx:"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(ProfileCommand, RefusesAnUnknownFormatAndWritesNothing) {
  const Json report = report_of({"profile", blur, "-o", scratch.path("p.csv"), "-o", scratch.path("p.pdf")}, 2);
  EXPECT_EQ(report["error"]["hint"], "the name must end in .html, .csv or .json");
  EXPECT_THAT(scratch.names(), testing::IsEmpty());
}

TEST_F(ProfileCommand, TheTableQuotesTextAndKeepsItFromBeingAFormula) {
  report_of({"profile", two_kernels(1), "-o", scratch.path("p.csv")});
  const std::string table = scratch.read("p.csv");
  EXPECT_THAT(table, StartsWith("kernel,function,line,source_file,source_line,label,text,executions,"));
  EXPECT_THAT(table,
              HasSubstr(R"("_Z5firstIiEvv","first<int>",9,"'=<b>&.cu",2,,"'@%p st.global.u32 [g], %r",2,2,0.5,)"));
}

class ProfilePage : public ProfileCommand {
 protected:
  void SetUp() override {
    if (std::system("command -v chromium >/dev/null") != 0) GTEST_SKIP() << "chromium is not installed";
  }

  // Opens the page of a profile, runs the body of an async function in it, and returns its result.
  Json browse(const Words& input, const std::string& script) const {
    report_of(joined({"profile", "-o", scratch.path("p.html")}, input));
    scratch.write("probed.html", scratch.read("p.html") + R"(<script>
      const errors = [];
      addEventListener("error", (event) => errors.push(event.message));
      const all = (selector) => [...document.querySelectorAll(selector)];
      const texts = (selector) => all(selector).map((element) => element.textContent);
      const click = (name) => all("button, a").find((element) => element.textContent === name).click();
      const next = (event) => new Promise((done) => addEventListener(event, done));
      next("load").then(async () => {)" +
                                     script + R"(}).catch((error) => errors.push(`${error}`)).then((result) => {
        const bytes = new TextEncoder().encode(JSON.stringify({ result, errors }));
        document.documentElement.textContent = `[${bytes}]`;
      });</script>)");
    // The sandbox cannot start as root, as in a container.
    const std::string command = fmt::format(
        "cd '{}' && chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--user-data-dir=browser --window-size=1400,900 --virtual-time-budget=5000 --dump-dom probed.html >dom 2>log",
        scratch.path(""));
    EXPECT_EQ(std::system(command.c_str()), 0) << scratch.read("log");
    const std::string dom = scratch.read("dom");
    const std::size_t start = dom.find('[');
    const Json bytes = Json::parse(dom.substr(start, dom.find(']') + 1 - start));
    const Json answer = Json::parse(bytes.get<std::vector<std::uint8_t>>());
    EXPECT_EQ(answer["errors"], Json::array());
    return answer["result"];
  }
};

TEST_F(ProfilePage, ShowsTheListingAndEveryChartAndLoadsNothingElse) {
  const Json page = browse({blur, "--maxreg", "32"}, R"(
    const seen = { registers: texts(".tile b")[0], cards: texts(".cards h2").length, empty: texts(".empty"),
                   cells: all(".heat .cell").length, margin: texts(".panes .row.current .meter").at(-1),
                   broken: /NaN|undefined|Infinity/.test(all("main")[0].innerHTML),
                   loaded: performance.getEntriesByType("resource").length };
    click("Allocated");
    click("spill bytes");
    const background = () => getComputedStyle(document.body).backgroundColor;
    const before = background();
    click("Light / dark");
    return { ...seen, first: texts(".panes .rows .row > :last-child")[0], themed: background() !== before };)");
  EXPECT_EQ(page["registers"], "32");
  EXPECT_EQ(page["cards"], 9);
  EXPECT_EQ(page["empty"], Json::array());
  EXPECT_EQ(page["cells"], (2 + 1) * 32);  // two warp slots, and the totals
  EXPECT_THAT(page["margin"].get<std::string>(), testing::EndsWith(" kB"));
  EXPECT_EQ(page["broken"], false);
  EXPECT_EQ(page["loaded"], 0);
  EXPECT_THAT(page["first"].get<std::string>(), HasSubstr("__ptxemu_spill"));
  EXPECT_EQ(page["themed"], true);
}

TEST_F(ProfilePage, MarksWhatALineBecomesSideBySide) {
  const Json page = browse({saxpy, "--no-sweep"}, R"(
    all(".pane .row").find((row) => row.textContent.includes("mad.lo")).click();
    return { panes: texts(".pane h3"), marked: texts(".pane .current .opcode") };)");
  EXPECT_EQ(page["panes"], (Words{"PTX", "Allocated"}));
  EXPECT_EQ(page["marked"], (Words{"mad.lo.s32", "mad.lo.s32"}));
}

TEST_F(ProfilePage, KeepsNamesAsTextAndDrawsOnlyTheLinesInSight) {
  const Json page = browse({two_kernels(2000), "--no-sweep"}, R"(
    click("Source");
    const seen = { title: texts("h1")[0], source: texts(".panes .rows .row > :last-child"), images: all("img").length };
    click("second");
    await next("hashchange");
    const drawn = all(".panes .rows .row").length;
    all("input")[0].value = "%r, 1999";
    all("input")[0].dispatchEvent(new Event("input"));
    return { ...seen, drawn, found: texts(".panes .rows .row > :first-child") };)");
  EXPECT_EQ(page["title"], "first<int>");
  EXPECT_EQ(page["source"], (Words{"=<b>&.cu", markup, "\"\xef\xbf\xbd\" /* script */"}));
  EXPECT_EQ(page["images"], 0);
  EXPECT_LT(page["drawn"], 100);
  EXPECT_EQ(page["found"], Words{"1999"});
}

}  // namespace
}  // namespace ptxemu::cli

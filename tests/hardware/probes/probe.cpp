#include "tests/hardware/probes/probe.h"

#include <fmt/core.h>

#include <array>

#include "tests/hardware/probes/families.h"

namespace ptxemu::test {

std::span<const ProbeFamily> probe_families() {
  static constexpr auto families = std::to_array<ProbeFamily>({{"integer", integer_probes},
                                                               {"float", float_probes},
                                                               {"comparison", comparison_probes},
                                                               {"conversion", conversion_probes},
                                                               {"video", video_probes},
                                                               {"warp", warp_probes},
                                                               {"atomic", atomic_probes},
                                                               {"mma", mma_probes},
                                                               {"wmma", wmma_probes},
                                                               {"wgmma", wgmma_probes}});
  return families;
}

std::string ProbeWriter::declare(isa::Type type) {
  const std::string name = fmt::format("%v{}", registers_++);
  before_ += type == isa::Type::pred ? fmt::format(".reg .pred {};\n", name)
                                     : fmt::format(".reg .b{} {};\n", isa::bits_of(type), name);
  return name;
}

void ProbeWriter::store(isa::Type type, const std::string& name) {
  const std::uint32_t offset = 8 * results_++;
  after_ += type == isa::Type::pred
                ? fmt::format("selp.b32 %r0, 1, 0, {}; st.global.b32 [%results+{}], %r0;\n", name, offset)
                : fmt::format("st.global.b{} [%results+{}], {};\n", isa::bits_of(type), offset, name);
}

std::string ProbeWriter::source(isa::Type type, Draw draw) {
  const std::string name = declare(type);
  const std::size_t offset = 8 * draws_.size();
  before_ += type == isa::Type::pred
                 ? fmt::format("ld.global.b32 %r0, [%sources+{}]; setp.ne.b32 {}, %r0, 0;\n", offset, name)
                 : fmt::format("ld.global.b{} {}, [%sources+{}];\n", isa::bits_of(type), name, offset);
  draws_.push_back(std::move(draw));
  return name;
}

std::string ProbeWriter::result(isa::Type type) {
  const std::string name = declare(type);
  store(type, name);
  return name;
}

std::string ProbeWriter::source_and_result(isa::Type type, Draw draw) {
  const std::string name = source(type, std::move(draw));
  store(type, name);
  return name;
}

Probe ProbeWriter::finish(std::string name, std::string_view instructions, std::uint32_t threads,
                          const Words& shared) const {
  Probe probe{.name = std::move(name),
              .kernel = {.header = ".version 9.0\n.target sm_90a\n.address_size 64\n",
                         .threads = threads_per_probe_block,
                         .blocks = threads / threads_per_probe_block},
              .inputs_per_thread = static_cast<std::uint32_t>(draws_.size()),
              .outputs_per_thread = results_};
  probe.kernel.options.fresh_garbage = false;
  probe.kernel.body = fmt::format(
      ".reg .b64 %sources, %results, %common;\n"
      "mad.wide.u32 %sources, %t, {}, %in; mad.wide.u32 %results, %t, {}, %out; add.u64 %common, %in, {};\n{}{}\n{}",
      8 * draws_.size(), 8 * results_, 8 * draws_.size() * threads, before_, instructions, after_);
  Random random(1);
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    for (const Draw& draw : draws_) probe.input.push_back(draw(thread, random));
  }
  probe.input.insert(probe.input.end(), shared.begin(), shared.end());
  return probe;
}

}  // namespace ptxemu::test

// Reads GPU files.
#include "harness/input/gpu_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>

#include "harness/input/input_files.h"
#include "harness/input/json_field.h"
#include "isa/spelling.h"

namespace ptxemu::harness {
namespace {

using traces::BankMapping;
using traces::Gpu;
using Gpus = std::vector<Gpu>;

constexpr std::uint64_t largest_gpu_file = 1 << 20;

// A key whose value is a whole number.
struct Quantity {
  const char* key;
  std::uint32_t least;
  std::uint32_t most;
  std::uint32_t& (*in)(Gpu&);
};

// The limits keep every product of them within 32 bits, and SMs, warps and banks within a trace's columns.
// clang-format off
constexpr Quantity quantities[] = {
    {"sms",                      1,    4096,    [](Gpu& gpu) -> auto& { return gpu.architecture.sm_count; }},
    {"warps_per_sm",             1,    256,     [](Gpu& gpu) -> auto& { return gpu.architecture.warps_per_sm; }},
    {"blocks_per_sm",            1,    256,     [](Gpu& gpu) -> auto& { return gpu.architecture.blocks_per_sm; }},
    {"shared_per_sm",            0,    1 << 24, [](Gpu& gpu) -> auto& { return gpu.architecture.shared_per_sm; }},
    {"registers_per_sm",         1024, 1 << 24, [](Gpu& gpu) -> auto& { return gpu.architecture.registers_per_sm; }},
    {"max_registers_per_thread", 1,    255,     [](Gpu& gpu) -> auto& { return gpu.architecture.max_registers_per_thread; }},
    {"register_unit",            1,    1 << 16, [](Gpu& gpu) -> auto& { return gpu.architecture.register_unit; }},
    {"banks",                    1,    256,     [](Gpu& gpu) -> auto& { return gpu.register_file.layout.banks; }},
    {"reads_per_bank",           1,    256,     [](Gpu& gpu) -> auto& { return gpu.register_file.layout.reads_per_bank; }},
    {"cache_entries",            0,    255,     [](Gpu& gpu) -> auto& { return gpu.register_file.cache_entries; }},
};
// clang-format on

std::vector<std::string> all_keys() {
  std::vector<std::string> keys{"version", "arch", "mapping", "reuse_cache"};
  for (const Quantity& quantity : quantities) keys.emplace_back(quantity.key);
  return keys;
}

std::uint32_t read_quantity(const JsonField& field, const Quantity& quantity) {
  const memory::Number number = field.number();
  if (number.form == memory::Number::Form::real || number.value < quantity.least || number.value > quantity.most) {
    field.fail(fmt::format("expected a whole number from {} to {}", quantity.least, quantity.most));
  }
  return static_cast<std::uint32_t>(number.value);
}

template <class Enum>
Enum read_choice(const JsonField& field, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, field.string());
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  field.fail(fmt::format("unknown choice '{}'", field.string()),
             isa::suggest(field.string(), std::vector<std::string>(names.begin(), names.end()), "choices"));
}

void apply(const JsonField& root, Gpu& gpu) {
  for (const Quantity& quantity : quantities) {
    if (const auto field = root.find(quantity.key)) quantity.in(gpu) = read_quantity(*field, quantity);
  }
  if (const auto field = root.find("mapping")) {
    gpu.register_file.layout.mapping = read_choice<BankMapping>(*field, traces::bank_mapping_names());
  }
  if (const auto field = root.find("reuse_cache")) {
    gpu.register_file.reuse = read_choice<traces::ReuseCache>(*field, traces::reuse_cache_names());
  }
}

void check_banks(const Gpu& gpu, const Path& file) {
  const traces::BankLayout& layout = gpu.register_file.layout;
  const char* needs = nullptr;
  if (layout.mapping == BankMapping::kepler && layout.banks != 4) needs = "4";
  if (layout.mapping == BankMapping::sub_core && layout.banks % traces::sub_cores != 0) needs = "a multiple of 4";
  if (needs == nullptr) return;
  throw isa::Error({.kind = isa::ErrorKind::invalid_data,
                    .message = fmt::format("the mapping '{}' needs {} banks, but this {} has {}",
                                           name_of(layout.mapping), needs, gpu.architecture.name(), layout.banks),
                    .hint = "give both 'mapping' and 'banks'",
                    .file = file.string()});
}

const std::shared_ptr<const Gpus>& built_in_gpus() {
  static const std::shared_ptr<const Gpus> all = [] {
    auto gpus = std::make_shared<Gpus>();
    for (const isa::Architecture& each : isa::architectures()) gpus->push_back({each, traces::register_file_of(each)});
    return gpus;
  }();
  return all;
}

}  // namespace

GpuChoice::GpuChoice(const isa::Architecture* built_in) : gpus_(built_in_gpus()) {
  if (built_in != nullptr) sm_ = built_in->sm;
}

GpuChoice::GpuChoice(const isa::Architecture* built_in, const Path& file) : GpuChoice(built_in) {
  const isa::Source source{.file = file.string(), .text = read_input(file, largest_gpu_file)};
  const JsonValue value = parse_json(source);
  const JsonField root(value, source.file);
  root.allow_keys(all_keys());
  if (const auto version = root.find("version"); version && version->bits(isa::Type::u32) != 1) {
    version->fail("this ptxemu reads only version 1");
  }
  if (const auto field = root.find("arch")) {
    sm_ = sm_.value_or(field->attempt([&] { return isa::architecture_named(field->string()).sm; }));
  }
  auto gpus = std::make_shared<Gpus>(*gpus_);
  for (Gpu& gpu : *gpus) apply(root, gpu);
  gpus_ = std::move(gpus);
  file_ = file;
}

const Gpu& GpuChoice::for_target(std::uint32_t sm) const {
  const Gpu& gpu = (*gpus_)[&isa::architecture_for(sm_.value_or(sm)) - isa::architectures().data()];
  if (file_) check_banks(gpu, *file_);
  return gpu;
}

std::vector<std::pair<const char*, std::uint32_t>> quantities_of(Gpu gpu) {
  std::vector<std::pair<const char*, std::uint32_t>> values;
  for (const Quantity& quantity : quantities) values.emplace_back(quantity.key, quantity.in(gpu));
  return values;
}

}  // namespace ptxemu::harness

// Reads GPU files.
#include "workload/gpu_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>

#include "isa/architecture.h"
#include "isa/types.h"
#include "memory/element.h"
#include "support/diagnostic.h"
#include "support/input_files.h"
#include "support/spelling.h"
#include "traces/gpu_quantities.h"
#include "workload/json/field.h"
#include "workload/json/value.h"

namespace ptxemu::workload {
namespace {

using traces::BankMapping;
using traces::Gpu;
using Gpus = std::vector<Gpu>;

constexpr std::uint64_t largest_gpu_file = 1 << 20;

std::vector<std::string> all_keys() {
  std::vector<std::string> keys{"version", "arch", "mapping", "reuse_cache"};
  for (const traces::GpuQuantity& quantity : traces::gpu_quantities) keys.emplace_back(quantity.key);
  return keys;
}

std::uint32_t read_quantity(const JsonField& field, const traces::GpuQuantity& quantity) {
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
             support::suggest(field.string(), std::vector<std::string>(names.begin(), names.end()), "choices"));
}

void apply(const JsonField& root, Gpu& gpu) {
  for (const traces::GpuQuantity& quantity : traces::gpu_quantities) {
    if (const auto field = root.find(quantity.key)) quantity.in(gpu) = read_quantity(*field, quantity);
  }
  if (const auto field = root.find("mapping")) {
    gpu.register_file.layout.mapping = read_choice<BankMapping>(*field, traces::bank_mapping_names());
  }
  if (const auto field = root.find("reuse_cache")) {
    gpu.register_file.reuse = read_choice<traces::ReuseCache>(*field, traces::reuse_cache_names());
  }
}

void check_banks(const Gpu& gpu, const support::Path& file) {
  const traces::BankLayout& layout = gpu.register_file.layout;
  const char* needs = nullptr;
  if (layout.mapping == BankMapping::kepler && layout.banks != 4) needs = "4";
  if (layout.mapping == BankMapping::sub_core && layout.banks % traces::sub_cores != 0) needs = "a multiple of 4";
  if (needs == nullptr) return;
  throw support::Error({.kind = support::ErrorKind::invalid_data,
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

GpuChoice::GpuChoice(const isa::Architecture* built_in, const support::Path& file) : GpuChoice(built_in) {
  const support::Source source{.file = file.string(), .text = support::read_input(file, largest_gpu_file)};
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

}  // namespace ptxemu::workload

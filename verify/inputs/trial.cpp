#include "verify/inputs/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <iterator>

#include "isa/architecture.h"
#include "isa/module.h"
#include "isa/types.h"
#include "memory/element.h"
#include "memory/generic_addresses.h"
#include "memory/typed_array.h"
#include "verify/coverage.h"
#include "verify/inputs/addresses.h"
#include "verify/inputs/pins.h"
#include "verify/inputs/rng.h"
#include "verify/inputs/uses.h"

namespace ptxemu::verify {
namespace {

// The ranges that an integer is drawn from. A fresh trial may use one for all its integers, since sizes must often
// match.
enum Scale : std::uint8_t { tiny, small, medium, large, power_of_two, of_the_launch, near_a_constant, scales };

constexpr std::uint64_t largest_useful_constant = 1 << 16;
// Each .ptr .shared parameter gets this much of the dynamic shared memory.
constexpr std::uint64_t shared_pointer_step = 4096;

void write_bits(memory::Bytes& bytes, std::uint64_t offset, std::uint64_t bits, std::uint32_t size) {
  std::memcpy(&bytes[offset], &bits, std::min<std::uint64_t>(size, bytes.size() - offset));
}

bool points_to(const Input& input, isa::Space space) {
  return input.variable->pointee && input.variable->pointee->space == space;
}

bool is_in(const KernelInModule& version, const isa::Variable& variable) {
  const auto same = std::ranges::find(version.module->variables, variable.name, &isa::Variable::name);
  return same != version.module->variables.end() && same->size() == variable.size() &&
         same->linkage != isa::Linkage::external &&
         (same->space == isa::Space::global || same->space == isa::Space::constant);
}

std::string as_buffer_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace

TrialMaker::TrialMaker(std::vector<KernelInModule> versions, const isa::Architecture& architecture,
                       memory::AddressWidth width, const Pins& pins, std::uint64_t seed)
    : versions_(std::move(versions)),
      uses_(uses_of(*versions_.front().module, versions_.front().id)),
      dependences_(
          dependences_of(*versions_.front().module, versions_.front().module->functions[versions_.front().id])),
      shapes_(uses_, versions_, architecture, pins),
      addresses_(width),
      pinned_(pinned_arguments(versions_.front().module->functions[versions_.front().id], pins)),
      seed_(seed) {
  // A variable that one side lacks has to keep its initial value.
  std::erase_if(uses_.variables, [&](const Input& input) {
    return !std::ranges::all_of(versions_, [&](const auto& version) { return is_in(version, *input.variable); });
  });
  for (const auto& [module, id] : versions_) {
    for (const isa::FunctionId function : functions_of(*module, std::array{id}))
      constants_.add_those_of(module->functions[function]);
  }
  std::erase_if(uses_.landmarks, [](std::uint64_t constant) { return constant > largest_useful_constant; });
  const auto add_slots = [&](const Input& input, const std::string& name, bool free) {
    for (const InputField& field : input.fields) {
      const InferredUse::Kind kind = field.use.kind;
      if (free && kind != InferredUse::Kind::pointer && kind != InferredUse::Kind::opaque)
        scalars_.push_back(slots_.size());
      slots_.push_back({&input, &field, field.offset == 0 ? name : fmt::format("{}_{}", name, field.offset), !free});
      slots_.back().is_bound =
          slots_.back().is_integer() && dependences_.bounds.contains({input.variable, field.offset});
    }
  };
  for (std::size_t i = 0; i < uses_.parameters.size(); ++i) {
    add_slots(uses_.parameters[i], fmt::format("arg{}", i), !pinned_.values[i]);
  }
  for (const Input& input : uses_.variables) add_slots(input, as_buffer_name(input.variable->name), true);
}

std::vector<std::uint64_t> TrialMaker::thresholds() const {
  const auto landmarks_of = [](const KernelInModule& version) {
    return uses_of(*version.module, version.id).landmarks;
  };
  const std::vector<std::uint64_t> ours = landmarks_of(versions_.front());
  std::vector<std::uint64_t> all;
  std::ranges::set_difference(landmarks_of(versions_.back()), ours, std::back_inserter(all));
  std::ranges::reverse(all);
  all.insert(all.end(), ours.rbegin(), ours.rend());
  return all;
}

Trial TrialMaker::make(std::span<const std::uint32_t> numbers) const {
  Trial trial = fresh(numbers.front());
  for (const std::uint32_t number : numbers.subspan(1)) {
    Rng rng(seed_, number);
    change(trial, rng);
  }
  return trial;
}

Trial TrialMaker::fresh(std::uint32_t trial_number) const {
  Rng rng(seed_, trial_number);
  Trial trial{.grid = shapes_.grid(rng), .block = shapes_.block(rng), .profile = make_data_profile(rng)};
  // Every eighth trial has negative counts, since a random choice would leave some short searches without any.
  trial.negative_counts = trial_number % 8 == 6;
  const std::optional<std::uint64_t> common_scale = rng.one_in(2) ? std::optional(rng.below(scales)) : std::nullopt;
  for (std::size_t number = 0; number < slots_.size(); ++number) {
    trial.fields.push_back(make_field(number, trial, common_scale.value_or(rng.below(scales)), rng));
  }
  return trial;
}

void TrialMaker::change(Trial& trial, Rng& rng) const {
  const DataProfile other = make_data_profile(rng);
  trial.profile.seed = other.seed;
  if (scalars_.empty() || rng.one_in(2)) {
    const bool multiples_of_16 = trial.profile.multiples_of_16;
    const bool opaque_pointers = trial.profile.opaque_pointers;
    trial.profile = other;
    trial.profile.multiples_of_16 &= multiples_of_16;
    trial.profile.opaque_pointers = opaque_pointers;
  }
  if (rng.one_in(5)) trial.block = shapes_.block(rng);
  if (rng.one_in(4)) trial.grid = shapes_.grid(rng);
  for (std::uint64_t changes = scalars_.empty() ? 0 : rng.below(3); changes > 0; --changes) {
    const std::size_t number = rng.pick(scalars_);
    trial.fields[number] = make_field(number, trial, rng.below(scales), rng);
  }
}

std::uint64_t TrialMaker::make_field(std::size_t number, const Trial& trial, std::uint64_t scale, Rng& rng) const {
  const Input& input = *slots_[number].input;
  const InferredUse& use = slots_[number].field->use;
  if (points_to(input, isa::Space::shared)) {
    const auto is_shared = [](const FieldSlot& slot) { return points_to(*slot.input, isa::Space::shared); };
    return std::ranges::count_if(std::span(slots_).first(number), is_shared) * shared_pointer_step;
  }
  const bool may_point = use.kind == InferredUse::Kind::opaque && trial.profile.opaque_pointers && use.size() == 8;
  if (use.kind == InferredUse::Kind::pointer || may_point) {
    // An optional output is left out now and then.
    return std::ranges::count(use.landmarks, 0) != 0 && rng.one_in(4) ? 0 : addresses_.passed(number);
  }
  if (use.kind == InferredUse::Kind::real) return make_real_scalar(use, trial.profile, rng);
  std::uint64_t count = make_count(use, trial, scale, rng);
  if (trial.profile.multiples_of_16) count = scale == tiny ? 16 * count : isa::round_up(count, 16);
  return trial.negative_counts && rng.one_in(2) ? 0 - count : count;
}

std::uint64_t TrialMaker::make_count(const InferredUse& use, const Trial& trial, std::uint64_t scale, Rng& rng) const {
  // Each draw is a statement of its own, since compilers differ in which operand of + they evaluate first.
  const auto near_a_landmark = [&](const std::vector<std::uint64_t>& landmarks, std::int64_t least, std::int64_t most) {
    const std::uint64_t landmark = rng.pick(landmarks);
    return landmark + rng.between(least, most);
  };
  if (!use.landmarks.empty() && rng.one_in(8)) return near_a_landmark(use.landmarks, -1, 1);
  // An integer that is no index may be a seed, a key or a mask, so it sometimes gets any bits.
  if (use.kind != InferredUse::Kind::index && rng.one_in(16)) return rng.next();
  const std::uint64_t threads = trial.block.count();
  const std::uint64_t all = threads * trial.grid.count();
  switch (scale) {
    case tiny: return rng.between(1, 4);
    case small: return rng.between(2, 12);
    case large: return rng.one_in(2) ? rng.between(70, 600) : rng.between(600, 9000);
    case power_of_two: return std::uint64_t{1} << rng.between(2, 9);
    case of_the_launch: {
      const std::uint64_t fewer = all - rng.below(threads);
      const std::uint64_t multiple = all * rng.between(2, 9);
      return rng.pick<std::uint64_t>({trial.block.x, std::uint64_t{trial.block.x} * trial.grid.x,
                                      std::uint64_t{trial.block.y} * trial.grid.y, all, all, fewer,
                                      multiple + rng.below(4)});
    }
    case near_a_constant:
      if (!uses_.landmarks.empty()) return near_a_landmark(uses_.landmarks, 0, 2);
      [[fallthrough]];
    default: return rng.between(13, 70);
  }
}

memory::Bytes TrialMaker::bytes_of(const Input& input, std::size_t number, const DataProfile& profile,
                                   std::span<const std::uint64_t> fields) const {
  memory::Bytes bytes(input.variable->size());
  // Elements are generated from their address, so this input gets one that no pointer has.
  const std::uint64_t address = addresses_.passed(slots_.size() + number) - GeneratedAddresses::spacing;
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += input.rest.size()) {
    write_bits(bytes, offset, element_at(address + offset, input.rest, profile, addresses_), input.rest.size());
  }
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const InputField& field = *slots_[slot].field;
    if (slots_[slot].input == &input) write_bits(bytes, field.offset, fields[slot], field.use.size());
  }
  return bytes;
}

workload::KernelCall TrialMaker::call_of(const Trial& trial, std::span<const std::uint64_t> fields) const {
  const KernelInModule& original = versions_.front();
  workload::KernelCall call{.kernel = original.module->functions[original.id].name,
                            .grid = trial.grid,
                            .block = trial.block,
                            .dynamic_shared = shapes_.dynamic_shared(),
                            .cluster = shapes_.cluster(),
                            .last_clusters = trial.last_clusters};
  for (const Input& input : uses_.parameters) {
    const std::size_t number = call.arguments.size();
    call.arguments.push_back(pinned_.values[number] ? *pinned_.values[number]
                                                    : bytes_of(input, number, trial.profile, fields));
  }
  return call;
}

workload::Workload TrialMaker::workload_of(const Trial& trial) const {
  workload::Workload workload{.buffers = pinned_.buffers, .launches = {call_of(trial, trial.fields)}};
  if (!trial.second_fields.empty()) workload.launches.push_back(call_of(trial, trial.second_fields));
  std::size_t number = uses_.parameters.size();
  for (const Input& input : uses_.variables) {
    const auto is_pointer = [](const InputField& field) { return field.use.kind == InferredUse::Kind::pointer; };
    const bool stays_zero = trial.profile.clean_start && input.variable->space == isa::Space::global &&
                            !input.fields.empty() && std::ranges::none_of(input.fields, is_pointer);
    if (stays_zero || input.variable->size() == 0) continue;
    memory::Bytes bytes = bytes_of(input, number++, trial.profile, trial.fields);
    const isa::Type type = input.fields.empty() ? input.rest.type : input.fields.front().use.type;
    const bool is_array =
        bytes.size() % isa::bytes_of(type) == 0 &&
        std::ranges::all_of(input.fields, [&](const InputField& field) { return field.use.type == type; });
    workload.symbols.push_back(
        {input.variable->name, memory::TypedArray::of_bytes(is_array ? type : isa::Type::b8, std::move(bytes))});
  }
  return workload;
}

workload::Workload TrialMaker::workload_of_rewrite(workload::Workload original) const {
  const isa::Function& kernel = versions_.back().module->functions[versions_.back().id];
  for (workload::KernelCall& call : original.launches) {
    call.kernel = kernel.name;
    call.block = kernel.tuning.reqntid.value_or(call.block);
  }
  return original;
}

std::map<std::uint64_t, std::string> TrialMaker::pointer_names() const {
  std::map<std::uint64_t, std::string> names;
  for (std::size_t number = 0; number < slots_.size(); ++number) {
    const InferredUse::Kind kind = slots_[number].field->use.kind;
    if (kind == InferredUse::Kind::pointer || kind == InferredUse::Kind::opaque)
      names.emplace(addresses_.passed(number), slots_[number].name);
  }
  return names;
}

std::vector<std::string> TrialMaker::describe_arguments(const workload::Workload& workload) const {
  const std::map<std::uint64_t, std::string> names = pointer_names();
  std::vector<std::string> texts;
  for (const Input& input : uses_.parameters) {
    if (pinned_.values[texts.size()]) {
      texts.emplace_back("pinned");
      continue;
    }
    const auto& bytes = std::get<memory::Bytes>(workload.launches.front().arguments[texts.size()]);
    std::vector<std::string> fields;
    for (const auto& [offset, use] : input.fields) {
      const std::uint64_t bits = memory::ArrayView{use.type, std::span(bytes).subspan(offset, use.size())}[0];
      const std::uint64_t region = addresses_.region_of(bits);
      const long double number = memory::decode(use.type, bits);
      fields.push_back(use.kind == InferredUse::Kind::real ? fmt::format("{:g}", static_cast<double>(number))
                       : names.contains(bits)              ? "&" + names.at(bits)
                       : use.kind == InferredUse::Kind::pointer && names.contains(region)
                           ? fmt::format("&{}{:+}", names.at(region), static_cast<std::int64_t>(bits - region))
                           : fmt::format("{:.0f}", number));
    }
    const std::string list = fmt::format("{}", fmt::join(fields, ", "));
    texts.push_back(input.variable->dimensions.empty() && fields.size() == 1 ? list : "{" + list + "}");
  }
  return texts;
}

}  // namespace ptxemu::verify

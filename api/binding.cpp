#include "api/binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "isa/mangled_names.h"
#include "isa/module.h"
#include "isa/types.h"
#include "memory/element.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "workload/modules.h"
#include "workload/tensor_maps.h"

namespace ptxemu::api {
namespace {

[[noreturn]] void fail(std::string message, std::string hint = {}) {
  throw support::Error(support::ErrorKind::invalid_launch, std::move(message), std::move(hint));
}

// Where the module does not say how wide a pointer is, the parameter does.
workload::Argument null_pointer_in(const isa::Module& module) {
  if (!module.address_size) return memory::Number{};
  return memory::Bytes(*module.address_size / 8);
}

bool are_equal(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
}

// The view that spans them all. It is named after the first.
View joined(View whole, const View& part) {
  const bool is_in_step = (part.start() - whole.start()) % isa::bytes_of(whole.type) == 0;
  if (part.type != whole.type || !is_in_step) whole.type = isa::Type::b8;
  const View& lower = part.start() < whole.start() ? part : whole;
  whole.bytes = {lower.bytes.data(), std::max(part.end(), whole.end()) - lower.start()};
  whole.is_writable &= part.is_writable;
  return whole;
}

workload::TensorMapFields fields_of(const TensorMap& map, workload::Pointer tensor) {
  return {.tensor = std::move(tensor),
          .type = map.type.empty() ? std::nullopt : std::optional(map.type),
          .fill = map.fills_with_nan ? "nan" : "zero",
          .dims = map.dims,
          .strides = map.strides,
          .box = map.box,
          .element_strides = map.element_strides,
          .interleave = {map.interleave},
          .swizzle = {map.swizzle}};
}

}  // namespace

workload::KernelCall without_arguments(const Launch& launch) {
  return {.kernel = launch.kernel,
          .grid = to_isa(launch.grid),
          .block = to_isa(launch.block),
          .dynamic_shared = launch.dynamic_shared_bytes,
          .cluster = launch.cluster ? std::optional(to_isa(*launch.cluster)) : std::nullopt};
}

// An input that is not const may yet be in use on other threads, so it is written only if it has changed.
void View::assign(std::span<const std::byte> result) const {
  if (is_writable && result.data() != bytes.data() && !are_equal(bytes, result))
    std::copy_n(result.data(), result.size(), writable().data());
}

Binding::Binding(const isa::Module& module, const std::vector<Launch>& launches, const Variables& variables,
                 BindingOptions options)
    : options_(options), own_launches_(launches.size()) {
  workload_.loaded = &module;
  if (launches.empty()) throw support::Error(support::ErrorKind::usage, "there is no launch to run");
  for (std::size_t i = 0; i < launches.size(); ++i) {
    add_launch(module, launches[i], launches.size() == 1 ? "" : fmt::format("launch{}_", i));
  }
  for (std::size_t i = 0; i < options.rewrite_launches.size(); ++i)
    add_launch(*options.rewrite, options.rewrite_launches[i], fmt::format("rewrite{}_", i));
  add_buffers();
  for (const auto& [name, argument] : variables) {
    const auto declared = std::ranges::find(module.variables, name, &isa::Variable::name);
    if (argument.form_ == Argument::Form::number)
      fail(fmt::format("a plain number does not say what the bytes of the variable '{}' are", name), "give it a type");
    if (declared != module.variables.end()) check_kind(*declared, fmt::format("the variable '{}'", name), argument);
    add_variable(view_of(argument, name));
  }
}

View Binding::view_of(const Argument& argument, const std::string& name) {
  const std::size_t size = argument.element_size_;
  const char letter = std::array{'b', 'u', 's', 'f'}[static_cast<std::size_t>(argument.element_)];
  const auto type =
      size <= sizeof(std::uint64_t) ? isa::type_named(fmt::format("{}{}", letter, 8 * size)) : std::nullopt;
  View view{.name = argument.name_.empty() ? name : argument.name_,
            .type = argument.type_.empty() ? type.value_or(isa::Type::b8) : memory::element_type_named(argument.type_),
            .type_is_meant = argument.type_is_meant_,
            .bytes = {static_cast<const std::byte*>(argument.first_), size * argument.count_},
            .is_writable = argument.form_ == Argument::Form::buffer};
  if (view.bytes.size() % isa::bytes_of(view.type) != 0)
    fail(fmt::format("'{}' has {} bytes, which are no whole number of {}", view.name, view.bytes.size(),
                     argument.type_));
  return view;
}

// Refuses a float for an integer and the reverse: the sizes often match, so the bits would silently pass for a value.
void Binding::check_kind(const isa::Variable& declared, const std::string& subject, const Argument& argument) {
  const isa::TypeKind kind = isa::kind_of(declared.type);
  const bool has_type = !argument.type_.empty();
  if (kind == isa::TypeKind::bits || (!has_type && argument.element_ == Argument::Element::other)) return;
  const bool is_floating = has_type ? isa::kind_of(view_of(argument, {}).type) == isa::TypeKind::floating
                                    : argument.element_ == Argument::Element::floating;
  if (is_floating == (kind == isa::TypeKind::floating)) return;
  fail(fmt::format("{} is .{}, but the argument is {}floating-point", subject, workload::type_text(declared),
                   is_floating ? "" : "not "),
       "nothing is converted: check the arguments' order and types");
}

void Binding::check_kind(const isa::Function& kernel, std::size_t index, const Argument& argument) {
  if (index >= kernel.parameters.size()) return;
  check_kind(kernel.variables[kernel.parameters[index].index],
             fmt::format("parameter {} of '{}'", index + 1, isa::plain_name(kernel.name)), argument);
}

void Binding::add_launch(const isa::Module& module, const Launch& launch, const std::string& prefix) {
  const isa::Function& kernel = module.functions[workload::find_kernel(module, launch.kernel)];
  workload::KernelCall call = without_arguments(launch);
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    View view = view_of(argument, fmt::format("{}arg{}", prefix, i));
    switch (argument.form_) {
      case Argument::Form::null:
        check_kind(kernel, i, argument);
        call.arguments.emplace_back(null_pointer_in(module));
        break;
      case Argument::Form::value:
        check_kind(kernel, i, argument);
        call.arguments.emplace_back(memory::Bytes(view.bytes.begin(), view.bytes.end()));
        break;
      case Argument::Form::number: {
        const bool is_real = argument.element_ == Argument::Element::floating;
        call.arguments.emplace_back(memory::Number{is_real ? memory::Number::Form::real : memory::Number::Form::integer,
                                                   *static_cast<const long double*>(argument.first_)});
        break;
      }
      case Argument::Form::buffer:
      case Argument::Form::const_buffer:
        call.arguments.emplace_back(workload::Pointer{});
        arguments_.push_back({std::move(view), workload_.launches.size(), i, &argument});
        break;
    }
  }
  workload_.launches.push_back(std::move(call));
}

const View* Binding::kept_holding(const View& view) const {
  if (options_.kept == nullptr) return nullptr;
  const auto beyond = options_.kept->lower_bound(std::max(view.end(), view.start() + 1));
  if (beyond == options_.kept->begin() || std::prev(beyond)->second.end() <= view.start()) return nullptr;
  const View& kept = std::prev(beyond)->second;
  if (view.start() < kept.start() || view.end() > kept.end())
    fail(fmt::format("'{}' lies partly in the kept buffer '{}'", view.name, kept.name), "keep all of it, or none");
  return &kept;
}

// The buffers come in the order of the arguments, so that no device address depends on where the host's memory lies.
void Binding::add_buffers() {
  using Group = std::vector<BufferArgument*>;
  std::map<std::uintptr_t, Group> in_kept;
  Group by_address;
  for (BufferArgument& argument : arguments_) {
    const View* kept = kept_holding(argument.view);
    (kept != nullptr ? in_kept[kept->start()] : by_address).push_back(&argument);
  }
  if (options_.kept != nullptr && !options_.in_place) {
    for (const auto& [address, kept] : *options_.kept) in_kept.try_emplace(address);
  }
  for (const auto& [address, group] : in_kept) add_buffer(options_.kept->at(address), true, group);

  std::ranges::stable_sort(by_address, {}, [](const BufferArgument* each) { return each->view.start(); });
  std::vector<Group> groups;
  std::size_t open = 0;
  std::uintptr_t open_end = 0;
  for (BufferArgument* argument : by_address) {
    if (argument->view.bytes.empty()) {
      groups.push_back({argument});
      continue;
    }
    if (argument->view.start() >= open_end) {
      open = groups.size();
      groups.emplace_back();
    }
    groups[open].push_back(argument);
    open_end = std::max(open_end, argument->view.end());
  }
  for (Group& group : groups) std::ranges::sort(group);
  std::ranges::sort(groups);
  for (const Group& group : groups) {
    View whole = group.front()->view;
    for (const BufferArgument* argument : group) whole = joined(std::move(whole), argument->view);
    add_buffer(whole, false, group);
  }
}

std::string Binding::name_for(const View& whole, std::span<BufferArgument* const> parts) const {
  constexpr std::size_t most_names = 4;
  std::vector<std::string> given;
  for (const BufferArgument* part : parts) {
    const std::string& name = part->given->name_;
    const bool is_new = !name.empty() && part->launch < own_launches_ && std::ranges::count(given, name) == 0;
    if (is_new && given.size() < most_names) given.push_back(name);
  }
  const std::string stem = given.empty() ? whole.name : fmt::format("{}", fmt::join(given, "_and_"));
  std::string name = stem;
  for (int n = 2; std::ranges::count(workload_.buffers, name, &workload::Buffer::name) != 0; ++n)
    name = fmt::format("{}_{}", stem, n);
  return name;
}

std::string Binding::buffer_holding(const std::string& name) const {
  const auto found = std::ranges::find(arguments_, name, [](const BufferArgument& each) { return each.given->name_; });
  return found != arguments_.end() ? found->place.buffer : name;
}

void Binding::add_buffer(const View& whole, bool is_kept, std::span<BufferArgument* const> parts) {
  const bool in_place = options_.in_place && whole.is_writable && !whole.bytes.empty();
  workload::Buffer buffer{.name = name_for(whole, is_kept ? parts.first(0) : parts),
                          .data = whole.array(),
                          .in_place = in_place ? whole.writable().data() : nullptr};
  buffer.data.type_is_from_file = !whole.type_is_meant;
  if (options_.kept != nullptr) buffer.skew = whole.start() % (is_kept ? 256 : 16);
  if (is_kept) {
    buffer.address = whole.start() - buffer.skew;
  } else if (parts.front()->launch >= own_launches_) {
    rewrites_own_.insert(buffer.name);
  } else if (std::ranges::all_of(parts, [](const BufferArgument* part) { return part->given->is_scratch_; })) {
    scratch_.push_back(buffer.name);
  }
  workload_.add_buffer(buffer);
  for (BufferArgument* argument : parts) {
    argument->place = {buffer.name, static_cast<std::int64_t>(argument->view.start() - whole.start())};
    pass(*argument);
  }
}

void Binding::pass(const BufferArgument& argument) {
  const workload::Pointer pointer{argument.place.buffer, argument.place.offset + argument.given->offset_};
  workload::Argument& passed = workload_.launches[argument.launch].arguments[argument.index];
  if (argument.given->map_) {
    passed = workload::tensor_map_from(fields_of(*argument.given->map_, pointer), workload_);
  } else {
    passed = pointer;
  }
}

void Binding::add_variable(View variable) {
  const auto check_apart_from = [&](const View& other) {
    const bool overlap = std::max(variable.start(), other.start()) < std::min(variable.end(), other.end());
    if (!overlap || !(variable.is_writable || other.is_writable)) return;
    fail(fmt::format("the data of the variable '{}' overlaps '{}'", variable.name, other.name),
         "on the device they are apart: give one of them a copy, or make both const");
  };
  for (const BufferArgument& argument : arguments_) check_apart_from(argument.view);
  for (const View& other : variables_) check_apart_from(other);
  workload_.symbols.push_back({.name = variable.name, .data = variable.array()});
  variables_.push_back(std::move(variable));
}

std::span<const std::byte> Binding::result_of(const BufferArgument& argument, const workload::Device& device) const {
  return device.buffer(argument.place.buffer).subspan(argument.place.offset, argument.view.bytes.size());
}

// A byte that is also in a writable argument may change.
void Binding::check_unchanged(const View& view, std::span<const std::byte> result) const {
  if (are_equal(view.bytes, result)) return;
  for (std::size_t at = 0; at < result.size();) {
    at = std::ranges::mismatch(result.subspan(at), view.bytes.subspan(at)).in1 - result.begin();
    if (at == result.size()) return;
    const auto writable = std::ranges::find_if(arguments_, [address = view.start() + at](const BufferArgument& other) {
      return other.view.is_writable && other.view.start() <= address && address < other.view.end();
    });
    if (writable == arguments_.end()) {
      fail(fmt::format("a kernel changed byte {} of '{}', which is const", at, view.name),
           "check the order of the arguments, or pass a buffer that is not const");
    }
    at = writable->view.end() - view.start();
  }
}

void Binding::write_back(const workload::Device& device) const {
  for (const BufferArgument& argument : arguments_) {
    if (!argument.view.is_writable) check_unchanged(argument.view, result_of(argument, device));
  }
  for (const BufferArgument& argument : arguments_) argument.view.assign(result_of(argument, device));
  for (const View& variable : variables_) {
    variable.assign(device.loaded().find_variable(variable.name)->bytes().first(variable.bytes.size()));
  }
}

}  // namespace ptxemu::api

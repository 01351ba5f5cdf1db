// Converts a caller's launches to a workload, and copies the results back.
//
// Except on a Device, a kernel works on copies, so that a fault leaves the caller's memory unchanged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "isa/module.h"
#include "isa/types.h"
#include "memory/typed_array.h"
#include "ptxemu/ptxemu.h"
#include "workload/device.h"
#include "workload/workload.h"

namespace ptxemu::api {

inline isa::Dim3 to_isa(Dim3 shape) { return {shape.x, shape.y, shape.z}; }
workload::KernelCall without_arguments(const Launch& launch);

// Some of the caller's memory.
struct View {
  std::string name;
  isa::Type type = isa::Type::b8;
  bool type_is_meant = true;
  std::span<const std::byte> bytes;
  bool is_writable = false;

  std::uintptr_t start() const { return reinterpret_cast<std::uintptr_t>(bytes.data()); }
  std::uintptr_t end() const { return start() + bytes.size(); }
  std::span<std::byte> writable() const { return {const_cast<std::byte*>(bytes.data()), bytes.size()}; }
  memory::TypedArray array() const { return memory::TypedArray::borrowing(type, bytes); }
  void assign(std::span<const std::byte> result) const;
};

// A Device's, by address.
using KeptBuffers = std::map<std::uintptr_t, View>;

struct BindingOptions {
  // A rewrite's own launches follow the others in the workload. So do the buffers that only they use.
  const isa::Module* rewrite = nullptr;
  std::span<const Launch> rewrite_launches;
  // Given on a Device, where buffers are also aligned as on the host.
  const KeptBuffers* kept = nullptr;
  // Only buffers that are const are copied.
  bool in_place = false;
};

// Its functions throw support::Error.
class Binding {
 public:
  // What the arguments and the variables refer to must outlive it.
  Binding(const isa::Module& module, const std::vector<Launch>& launches, const Variables& variables,
          BindingOptions options = {});

  // `name` is for an argument that has none of its own.
  static View view_of(const Argument& argument, const std::string& name);

  const workload::Workload& workload() const { return workload_; }
  bool is_only_the_rewrites(const std::string& buffer) const { return rewrites_own_.contains(buffer); }
  // The original's buffers that are not to be compared.
  const std::vector<std::string>& scratch() const { return scratch_; }
  // The buffer that holds the argument of this name, or else that name.
  std::string buffer_holding(const std::string& name) const;
  // Writes nothing if the device has changed an argument that is const.
  void write_back(const workload::Device& device) const;

 private:
  // Arguments that overlap share a buffer, which is named after the first of them.
  struct BufferArgument {
    View view;
    std::size_t launch = 0;
    std::size_t index = 0;
    const Argument* given = nullptr;
    // Where the view lies in the workload.
    workload::Pointer place;
  };

  static void check_kind(const isa::Variable& declared, const std::string& subject, const Argument& argument);
  static void check_kind(const isa::Function& kernel, std::size_t index, const Argument& argument);

  void add_launch(const isa::Module& module, const Launch& launch, const std::string& prefix);
  void add_buffers();
  const View* kept_holding(const View& view) const;
  void add_buffer(const View& whole, bool is_kept, std::span<BufferArgument* const> parts);
  std::string name_for(const View& whole, std::span<BufferArgument* const> parts) const;
  void pass(const BufferArgument& argument);
  void add_variable(View variable);
  std::span<const std::byte> result_of(const BufferArgument& argument, const workload::Device& device) const;
  void check_unchanged(const View& view, std::span<const std::byte> result) const;

  BindingOptions options_;
  std::size_t own_launches_;
  workload::Workload workload_;
  std::set<std::string> rewrites_own_;
  std::vector<std::string> scratch_;
  std::vector<BufferArgument> arguments_;
  std::vector<View> variables_;
};

}  // namespace ptxemu::api

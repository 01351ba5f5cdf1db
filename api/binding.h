// Converts a caller's launches to a workload, and copies the results back.
//
// A kernel works on copies, so that every buffer has unmapped gaps around it and a fault leaves the caller's memory
// unchanged.
#pragma once

#include <cstddef>
#include <cstdint>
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

// Its functions throw support::Error.
class Binding {
 public:
  // What the arguments and the variables refer to must outlive it.
  Binding(const isa::Module& module, const std::vector<Launch>& launches, const Variables& variables);
  // Also binds a rewrite's own launches, which follow the others in the workload. So do the buffers that only they use.
  Binding(const isa::Module& module, const std::vector<Launch>& launches, const Variables& variables,
          const isa::Module& rewrite, const std::vector<Launch>& rewrite_launches);

  const workload::Workload& workload() const { return workload_; }
  // Writes nothing if the device has changed an argument that is const.
  void write_back(const workload::Device& device) const;

 private:
  // Some of the caller's memory.
  struct View {
    std::string name;
    isa::Type type = isa::Type::b8;
    std::span<const std::byte> bytes;
    bool is_writable = false;

    std::uintptr_t start() const { return reinterpret_cast<std::uintptr_t>(bytes.data()); }
    std::uintptr_t end() const { return start() + bytes.size(); }
    memory::TypedArray copy() const;
    void assign(std::span<const std::byte> result) const;
  };
  // Arguments that overlap share a buffer, which is named after the first of them.
  struct BufferArgument {
    View view;
    std::size_t launch = 0;
    std::size_t index = 0;
  };

  static View view_of(const Argument& argument, std::string name);
  static void check_kind(const isa::Variable& declared, const std::string& subject, const Argument& argument);
  static void check_kind(const isa::Function& kernel, std::size_t index, const Argument& argument);

  void add_launch(const isa::Module& module, const Launch& launch, const std::string& prefix);
  void add_buffers();
  void add_buffer(std::span<const BufferArgument* const> overlapping);
  void add_variable(View variable);
  std::span<const std::byte> result_of(const BufferArgument& argument, const workload::Device& device) const;
  void check_unchanged(const View& view, std::span<const std::byte> result) const;

  workload::Workload workload_;
  std::vector<BufferArgument> arguments_;
  std::vector<View> variables_;
};

}  // namespace ptxemu::api

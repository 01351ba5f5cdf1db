// From the arguments that a user gives to the bytes of a kernel's parameters.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/input/workload.h"
#include "harness/outcome.h"
#include "isa/module.h"
#include "memory/address_space.h"

namespace ptxemu::harness {

using BufferMap = std::map<std::string, memory::Allocation, std::less<>>;

memory::Bytes bind_tensor_map(const TensorMapSource& source, const BufferMap& buffers);

// Throws isa::Error if their number, a size or a type is wrong.
std::vector<memory::Bytes> bind_arguments(const isa::Function& kernel, const KernelCall& call, const BufferMap& buffers,
                                          Warnings& warnings);

}  // namespace ptxemu::harness

// From the arguments that a user gives to the bytes of a kernel's parameters.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "isa/module.h"
#include "memory/address_space.h"
#include "memory/typed_array.h"
#include "support/diagnostic.h"
#include "workload/workload.h"

namespace ptxemu::workload {

using BufferMap = std::map<std::string, memory::Allocation, std::less<>>;

memory::Bytes bind_tensor_map(const TensorMapSource& source, const BufferMap& buffers);

// Throws support::Error if their number, a size or a type is wrong.
std::vector<memory::Bytes> bind_arguments(const isa::Function& kernel, const KernelCall& call, const BufferMap& buffers,
                                          support::Warnings& warnings);

}  // namespace ptxemu::workload

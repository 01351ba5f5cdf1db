// A launch as the program asks for it, and the checks that a GPU would make on it.
#pragma once

#include <memory>

#include "cuda/core/code/function.h"
#include "hosting/hosted_gpu.h"

namespace ptxemu::cuda {

class Context;

struct KernelLaunch {
  std::shared_ptr<Function> function;
  // The handle that the program passed, which may be a CUkernel.
  CUfunction handle = nullptr;
  hosting::HostedLaunch launch;

  // Copies the arguments, from a pointer to each or from the buffer that `extra` names.
  static KernelLaunch of(CUfunction handle, Context& context, const CUlaunchConfig& config, void** arguments,
                         void** extra);
  // Keeps the attributes that decide how the kernel runs. The others are hints, and are ignored.
  void set_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
  void keep_attributes_of(const KernelLaunch& older);
  // Throws if a GPU would refuse the launch. It prints the reason too, since few programs look at a launch's result.
  void check() const;
  // The part of that which a graph checks as soon as it gets the node.
  void check_shape() const;
};

}  // namespace ptxemu::cuda

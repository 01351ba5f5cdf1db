// A launch as the program asks for it, and what a GPU would refuse of it.
#pragma once

#include <memory>

#include "cuda/core/code/function.h"
#include "hosting/hosted_gpu.h"

namespace ptxemu::cuda {

class Context;

struct KernelLaunch {
  std::shared_ptr<Function> function;
  // What the program named it by, which may be a CUkernel.
  CUfunction handle = nullptr;
  hosting::HostedLaunch launch;

  // Copies the arguments, from a pointer to each or from the buffer that `extra` names.
  static KernelLaunch of(CUfunction handle, Context& context, const CUlaunchConfig& config, void** arguments,
                         void** extra);
  // Takes those that decide how the kernel runs. The others are hints.
  void set_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
  void keep_attributes_of(const KernelLaunch& older);
  // Says why, since few programs look at a launch's result.
  void check() const;
};

}  // namespace ptxemu::cuda

// Python's numbers, arrays and launches as the library's.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <vector>

#include "ptxemu/ptxemu.h"

namespace ptxemu::python {

namespace nb = nanobind;

Dim3 shape_of(nb::handle object);

// What it gives refers to Python's memory, which stays in place for as long as this lasts. It needs the GIL.
class Arguments {
 public:
  Argument argument(nb::handle object);
  // A Launch, or a sequence of them.
  std::vector<Launch> launches(nb::handle object);
  Variables variables(nb::handle mapping);

 private:
  Argument buffer(nb::handle object);
  Argument numpy_array(nb::handle array);
  Argument dlpack_tensor(nb::handle tensor);
  Launch launch(nb::handle object);

  std::vector<std::shared_ptr<const void>> views_;
};

}  // namespace ptxemu::python

#include "isa/table/form.h"

#include "isa/table/rows/arithmetic.h"
#include "isa/table/rows/conversion.h"
#include "isa/table/rows/data_movement.h"
#include "isa/table/rows/images.h"
#include "isa/table/rows/matrix.h"
#include "isa/table/rows/synchronization.h"
#include "isa/table/rows/video.h"

namespace ptxemu::isa {

std::span<const Chapter> chapters() {
  static constexpr auto all = std::to_array<Chapter>({
      {"Integer arithmetic", rows::integer},
      {"Floating point", rows::floating},
      {"Half and mixed precision", rows::half},
      {"Comparison and selection", rows::comparison},
      {"Logic and shifts", rows::logic},
      {"Data movement", rows::data_movement},
      {"Conversion", rows::conversion},
      {"Asynchronous copies", rows::asynchronous},
      {"Textures and surfaces", rows::images},
      {"Control flow and the stack", rows::control},
      {"Synchronization and communication", rows::synchronization},
      {"Matrices", rows::matrix},
      {"Video", rows::video},
  });
  return all;
}

}  // namespace ptxemu::isa

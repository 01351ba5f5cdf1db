#include "isa/table/form.h"

#include <algorithm>

#include "isa/table/rows/arithmetic.h"
#include "isa/table/rows/blackwell.h"
#include "isa/table/rows/conversion.h"
#include "isa/table/rows/data_movement.h"
#include "isa/table/rows/images.h"
#include "isa/table/rows/matrix.h"
#include "isa/table/rows/multimem.h"
#include "isa/table/rows/synchronization.h"
#include "isa/table/rows/tensor_maps.h"
#include "isa/table/rows/video.h"
#include "support/diagnostic.h"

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
      {"Tensor maps", rows::tensor_maps},
      {"Textures and surfaces", rows::images},
      {"Control flow and the stack", rows::control},
      {"Synchronization and communication", rows::synchronization},
      {"Matrices", rows::matrix},
      {"Video", rows::video},
      {"Multimem", rows::multimem},
      {"Blackwell", rows::blackwell},
  });
  return all;
}

std::string_view shorthand(std::string_view name) {
  using namespace rows;
  static constexpr auto lists = std::to_array<std::span<const Shorthand>>(
      {common_shorthands, arithmetic_shorthands, conversion_shorthands, data_movement_shorthands, images_shorthands,
       matrix_shorthands, synchronization_shorthands, tensor_map_shorthands, video_shorthands, multimem_shorthands,
       blackwell_shorthands});
  for (const std::span<const Shorthand> list : lists) {
    if (const auto found = std::ranges::find(list, name, &Shorthand::name); found != list.end()) return found->text;
  }
  throw support::Error(support::ErrorKind::internal, "the instruction table has no shorthand $" + std::string(name));
}

}  // namespace ptxemu::isa

// Textures and surfaces.
#include "isa/sass/meanings/common.h"
#include "isa/sass/meanings/meanings.h"

namespace ptxemu::isa::sass {

Meanings image_meanings() { return {}; }

}  // namespace ptxemu::isa::sass

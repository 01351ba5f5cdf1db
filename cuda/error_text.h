// The names and descriptions of this library's error codes. The strings are never freed; an unknown code gives null.
#pragma once

namespace ptxemu::cuda {

const char* error_name(int code);
const char* error_description(int code);

}  // namespace ptxemu::cuda

// The bytes of a .npy file, put together as NumPy's documentation describes them.
#pragma once

#include <string>

namespace ptxemu::test {

inline std::string npy_file(const std::string& dtype, const std::string& fortran_order, const std::string& shape,
                            const std::string& data, char version = 1) {
  const std::string header =
      "{'descr': '" + dtype + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }  \n";
  const std::string length = static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0');
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

}  // namespace ptxemu::test

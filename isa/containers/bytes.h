// Reads parts of a binary image, and refuses any that lie outside it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/diagnostic.h"

namespace ptxemu::isa {

[[noreturn]] inline void reject_damaged(std::string_view why) {
  throw support::Error(support::ErrorKind::invalid_data, "the binary is damaged: " + std::string(why));
}

inline std::string_view part_of(std::string_view image, std::uint64_t offset, std::uint64_t size) {
  if (offset > image.size() || size > image.size() - offset) reject_damaged("a part of it lies past its end");
  return image.substr(offset, size);
}

template <class T>
T read_at(std::string_view image, std::uint64_t offset) {
  T value;
  part_of(image, offset, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

}  // namespace ptxemu::isa

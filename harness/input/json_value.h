// JSON as a tree whose values know their lines, so that an error can say where it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/diagnostic.h"
#include "memory/element.h"

namespace ptxemu::harness {

struct JsonValue {
  // `literal` is true, false or null.
  enum class Kind : std::uint8_t { literal, number, string, array, object };

  Kind kind = Kind::literal;
  std::uint32_t line = 0;
  memory::Number number;
  std::string text;  // of a string or a literal
  std::string key;   // if it is a member of an object
  // Of an array or an object, in the order written.
  std::vector<JsonValue> children;
};

// Allows comments. Throws isa::Error for a syntax error, and for a key that an object has twice.
JsonValue parse_json(isa::Source source);

}  // namespace ptxemu::harness

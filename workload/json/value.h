// JSON as a tree whose values know their lines, so that an error can say where it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "memory/element.h"
#include "support/diagnostic.h"

namespace ptxemu::workload {

struct JsonValue {
  // `literal` is true, false or null.
  enum class Kind : std::uint8_t { literal, number, string, array, object };

  Kind kind = Kind::literal;
  std::uint32_t line = 0;
  memory::Number number;
  std::string text;  // of a string or a literal
  std::string key;   // if it is a member of an object
  // The items of an array or an object, in the order written.
  std::vector<JsonValue> children;
};

// Allows comments. Throws support::Error for a syntax error, and for a key that an object has twice.
JsonValue parse_json(support::Source source);

}  // namespace ptxemu::workload

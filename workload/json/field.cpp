#include "workload/json/field.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/types.h"
#include "memory/element.h"
#include "support/diagnostic.h"
#include "support/spelling.h"

namespace ptxemu::workload {
namespace {

using Kind = JsonValue::Kind;

constexpr std::string_view comment_key = "note";

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::number: return "a number";
    case Kind::string: return "a string";
    case Kind::array: return "an array";
    default: return "an object";
  }
}

}  // namespace

void JsonField::require_kind(Kind kind) const {
  if (is(kind)) return;
  fail(fmt::format("expected {}, not {}", name_of(kind), is(Kind::literal) ? value_->text : name_of(value_->kind)));
}

const std::string& JsonField::string() const {
  require_kind(Kind::string);
  if (value_->text.find('\0') != std::string::npos) fail("a string cannot hold \\u0000");
  return value_->text;
}

memory::Number JsonField::number() const {
  if (!is(Kind::string)) {
    require_kind(Kind::number);
    return value_->number;
  }
  const auto number = memory::parse_number(value_->text);
  if (!number) fail(fmt::format("'{}' is not a number", value_->text));
  return *number;
}

std::uint64_t JsonField::bits(isa::Type type) const {
  return attempt([&] { return memory::encode(type, number()); });
}

std::size_t JsonField::array_size() const {
  require_kind(Kind::array);
  return value_->children.size();
}

JsonField JsonField::element(std::size_t index) const {
  return {value_->children[index], *file_, fmt::format("{}[{}]", path_, index)};
}

JsonField JsonField::member(const JsonValue& value) const {
  return {value, *file_, path_.empty() ? value.key : path_ + "." + value.key};
}

std::vector<JsonField> JsonField::members() const {
  require_kind(Kind::object);
  std::vector<JsonField> fields;
  for (const JsonValue& child : value_->children) {
    // An object under that key is data, such as a buffer named "note".
    if (child.key != comment_key || child.kind == Kind::object) fields.push_back(member(child));
  }
  return fields;
}

void JsonField::allow_keys(const std::vector<std::string>& keys) const {
  require_kind(Kind::object);
  for (const JsonValue& child : value_->children) {
    if (child.key == comment_key || std::ranges::find(keys, child.key) != keys.end()) continue;
    JsonField(child, *file_, path_)
        .fail(fmt::format("unknown key '{}'", child.key),
              support::suggest(child.key, keys, "keys that may stand here"));
  }
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  require_kind(Kind::object);
  const auto found = std::ranges::find(value_->children, key, &JsonValue::key);
  return found == value_->children.end() ? std::nullopt : std::optional(member(*found));
}

JsonField JsonField::require(std::string_view key) const {
  auto field = find(key);
  if (!field) fail(fmt::format("the key '{}' is missing", key));
  return *std::move(field);
}

void JsonField::fail(std::string message, std::string hint) const {
  throw support::Error({.kind = support::ErrorKind::invalid_data,
                        .message = path_.empty() ? std::move(message) : path_ + ": " + message,
                        .hint = std::move(hint),
                        .file = *file_,
                        .where = {.line = value_->line}});
}

}  // namespace ptxemu::workload

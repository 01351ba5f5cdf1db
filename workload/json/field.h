// Reading a JSON value as an expected type, with errors that name its file, line and path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/types.h"
#include "memory/element.h"
#include "support/file_line.h"
#include "workload/json/value.h"

namespace ptxemu::workload {

// A view: the value and the file's name must outlive it. Each reader throws support::Error if the value is something
// else.
class JsonField {
 public:
  JsonField(const JsonValue& value, const std::string& file, std::string path = {})
      : value_(&value), file_(&file), path_(std::move(path)) {}

  bool is(JsonValue::Kind kind) const { return value_->kind == kind; }
  const std::string& key() const { return value_->key; }
  support::FileLine file_line() const { return {*file_, value_->line}; }

  const std::string& string() const;
  // A JSON number, or a string that holds what JSON cannot: "0xff", "inf", "nan".
  memory::Number number() const;
  // The number as an element of this type.
  std::uint64_t bits(isa::Type type) const;

  std::size_t array_size() const;
  JsonField element(std::size_t index) const;

  // Leaves out "note", which is a comment.
  std::vector<JsonField> members() const;
  // Refuses any key that is neither listed nor "note".
  void allow_keys(const std::vector<std::string>& keys) const;
  std::optional<JsonField> find(std::string_view key) const;
  JsonField require(std::string_view key) const;

  [[noreturn]] void fail(std::string message, std::string hint = {}) const;
  // Calls `action`, and gives its errors this field's file, line and path.
  template <class Action>
  auto attempt(Action action) const {
    return support::at_line(file_line(), path_, action);
  }

 private:
  void require_kind(JsonValue::Kind kind) const;
  JsonField member(const JsonValue& value) const;

  const JsonValue* value_;
  const std::string* file_;
  std::string path_;  // "launches[0].grid"
};

}  // namespace ptxemu::workload

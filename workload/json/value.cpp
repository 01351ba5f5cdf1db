#include "workload/json/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/plain_text.h"

namespace ptxemu::workload {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;
using Form = memory::Number::Form;

constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t most_values = 4'000'000;
constexpr std::size_t longest_reason = 200;

// The library's message without its error number and position, which the diagnostic has in its own form.
std::string_view reason_in(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  return message.substr(0, std::min(message.find("; last read"), longest_reason));
}

// Returns a hint for syntax that JavaScript or Python allows but JSON does not. `open` is the innermost container's
// kind.
std::string hint_for(std::string_view reason, Kind open) {
  if (reason.starts_with(open == Kind::array ? "unexpected ']'" : "unexpected '}'; expected string")) {
    return "remove the comma after the last item";
  }
  if (reason.starts_with("invalid literal") || reason.starts_with("invalid number")) {
    return R"(keys, strings, "0xff", "inf" and "nan" stand in straight double quotes, and a comment begins with //)";
  }
  if (reason.find("backslash") != std::string_view::npos) return "write a path with /";
  return reason.find("UTF-8") != std::string_view::npos ? "save the file as UTF-8" : "";
}

class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit TreeBuilder(const support::Source& source) : source_(source), stream_(source.text) {}

  JsonValue build() {
    open_.emplace_back();
    Json::sax_parse(stream_, this, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    return std::move(open_.front().value.children.front());
  }

  bool null() override { return add({.text = "null"}); }
  bool boolean(bool value) override { return add({.text = value ? "true" : "false"}); }
  // Only a number with a minus sign comes here, -0 too.
  bool number_integer(std::int64_t value) override { return add_number(Form::integer, value == 0 ? -0.0L : value); }
  bool number_unsigned(std::uint64_t value) override { return add_number(Form::integer, value); }
  bool number_float(double value, const std::string& /*text*/) override { return add_number(Form::real, value); }
  bool string(std::string& value) override { return add({.kind = Kind::string, .text = std::move(value)}); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second) fail({.line = line()}, fmt::format("the key '{}' appears twice", name));
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view before = std::string_view(source_.text).substr(0, std::max<std::size_t>(position, 1) - 1);
    const support::Span where{.line = static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
                              .column = static_cast<std::uint32_t>(before.size() - (before.rfind('\n') + 1) + 1)};
    const std::string_view reason = reason_in(error.what());
    fail(where, fmt::format("invalid JSON: {}", reason), hint_for(reason, open_.back().value.kind));
  }

 private:
  struct Container {
    JsonValue value;
    std::set<std::string> keys;
  };

  [[noreturn]] void fail(support::Span where, std::string message, std::string hint = {}) const {
    throw support::Error(
        source_.diagnose(support::ErrorKind::invalid_data, where, std::move(message), std::move(hint)));
  }

  // The line of the token just read. The last character does not count, since the lexer reads one past a number.
  std::uint32_t line() {
    const auto consumed = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < consumed; ++counted_) line_ += source_.text[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  JsonValue placed(JsonValue value) {
    value.line = line();
    if (++values_ > most_values) {
      fail({.line = value.line}, fmt::format("the JSON has more than {} values", most_values),
           "put a large array in a .npy file");
    }
    value.key = std::exchange(key_, {});
    return value;
  }

  bool add(JsonValue value) {
    open_.back().value.children.push_back(placed(std::move(value)));
    return true;
  }

  bool add_number(Form form, long double value) { return add({.kind = Kind::number, .number = {form, value}}); }

  bool open(Kind kind) {
    if (open_.size() > deepest_nesting) {
      fail({.line = line()}, fmt::format("the JSON is nested more than {} deep", deepest_nesting));
    }
    open_.push_back({.value = placed({.kind = kind})});
    return true;
  }

  bool close() {
    JsonValue value = std::move(open_.back().value);
    open_.pop_back();
    open_.back().value.children.push_back(std::move(value));
    return true;
  }

  const support::Source& source_;
  std::istringstream stream_;
  std::vector<Container> open_;  // the first holds the document
  std::string key_;
  std::size_t values_ = 0;
  std::size_t counted_ = 0;
  std::uint32_t line_ = 1;
};

}  // namespace

JsonValue parse_json(support::Source source) {
  support::make_plain(source, support::ErrorKind::invalid_data);
  // The library would take a NUL for the end, and ignore the rest.
  if (source.text.find('\0') != std::string::npos) {
    throw support::Error(source.diagnose(support::ErrorKind::invalid_data, {}, "this file is binary, not JSON"));
  }
  return TreeBuilder(source).build();
}

}  // namespace ptxemu::workload

// The project's one error type. It is data: the command line renders it as text or as JSON.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ptxemu::support {

enum class ErrorKind : std::uint8_t {
  // Input that is refused.
  usage,
  io,
  syntax,
  invalid_ptx,
  unsupported,
  invalid_data,  // a launch file, or an array that it names
  invalid_launch,
  register_cap,
  internal,  // our own bug
  // Verdicts.
  mismatch,
  inconclusive,
  // Faults of a running kernel.
  out_of_bounds,
  misaligned,
  deadlock,
  trap,
  failed_assert,
  stack_overflow,
  instruction_limit,
  race,
  uninitialized,
  undefined,    // other behaviour that PTX leaves undefined
  interrupted,  // by the user
};

// As reports spell it: "out-of-bounds", "assert".
std::string_view name_of(ErrorKind kind);
constexpr bool is_fault(ErrorKind kind) { return kind >= ErrorKind::out_of_bounds; }

// A place in a text. Lines and columns count from 1, and 0 means unknown.
struct Span {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t length = 0;
};

struct Diagnostic {
  ErrorKind kind = ErrorKind::internal;
  std::string message;
  std::string hint;
  std::string file;
  Span where;
  std::string source_line;
};

// A job adds to its caller's list, so that warnings outlive an error.
using Warnings = std::vector<Diagnostic>;

class Error : public std::exception {
 public:
  explicit Error(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)) {}
  Error(ErrorKind kind, std::string message, std::string hint = {})
      : diagnostic_{.kind = kind, .message = std::move(message), .hint = std::move(hint)} {}

  const Diagnostic& diagnostic() const { return diagnostic_; }
  void set_hint(std::string hint) { diagnostic_.hint = std::move(hint); }
  const char* what() const noexcept override { return diagnostic_.message.c_str(); }

 private:
  Diagnostic diagnostic_;
};

// The text of a PTX file, kept so that a diagnostic can quote it.
struct Source {
  std::string file;
  std::string text;

  // Without its line ending; empty if there is no such line.
  std::string_view line(std::uint32_t number) const;
  Diagnostic diagnose(ErrorKind kind, Span where, std::string message, std::string hint = {}) const;
};

// "file:line:column: error: message", then the source line with a caret, then the hint.
std::string render(const Diagnostic& diagnostic, std::string_view severity = "error");

}  // namespace ptxemu::support

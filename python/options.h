// Python's keyword arguments as the library's options.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "ptxemu/ptxemu.h"
#include "python/arguments.h"

namespace ptxemu::python {

// None stands for the default.
class Options {
 public:
  explicit Options(nb::handle given) : left_(nb::steal<nb::dict>(PyDict_Copy(given.ptr()))) {}
  static Options attributes_of(nb::handle object) { return Options(object.attr("__dict__")); }

  // It is null if the option is not given.
  nb::object take(const char* name);
  template <class T>
  Options& take(const char* name, T& place) {
    if (const nb::object value = take(name); value && !nb::try_cast(value, place)) refuse(name, value);
    return *this;
  }
  // Raises TypeError for an option that nothing took.
  void finish() const;

  LoadOptions load();
  AllocateOptions allocate();
  RunOptions run(Arguments& arguments);
  VerifyOptions verify(Arguments& arguments);
  VerifyAutoOptions verify_auto();
  SweepOptions sweep(Arguments& arguments);
  ProfileOptions profile(Arguments& arguments);
  TraceOptions trace(Arguments& arguments);

 private:
  [[noreturn]] static void refuse(const char* name, nb::handle value);
  template <class Choice>
  void choose(const char* name, Choice& place, std::initializer_list<std::pair<std::string_view, Choice>> choices);
  void set_flags(const char* name, std::initializer_list<std::pair<std::string_view, bool*>> flags);
  template <class Verifying>
  void take_criteria(Verifying& options);
  Filter filter();

  nb::dict left_;
};

}  // namespace ptxemu::python

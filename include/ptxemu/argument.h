// A kernel's arguments. Include <ptxemu/ptxemu.h>, not this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace ptxemu {

namespace api {
class Binding;
}

// A value, which is copied, or a buffer, which is not: like a span, the argument only refers to it.
class Argument {
  template <class Range>
  using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

 public:
  // A number must have the parameter's size, and be floating-point if and only if the parameter is.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>, int> = 0>
  Argument(Number number) : Argument(by_value(number)) {}

  Argument(std::nullptr_t) {}

  // A buffer: a vector, an array, a span, or anything else with data() and size(). A temporary is kept alive.
  template <class Range, std::enable_if_t<std::is_trivially_copyable_v<ElementOf<Range>>, int> = 0,
            class = decltype(std::size(std::declval<Range&>()))>
  Argument(Range&& range) {
    if constexpr (std::is_lvalue_reference_v<Range>) {
      *this = buffer(std::data(range), std::size(range));
    } else {
      const auto kept = std::make_shared<Range>(std::forward<Range>(range));
      *this = *kept;
      owner_ = kept;
    }
  }

  template <class Pointer, std::enable_if_t<std::is_pointer_v<std::remove_reference_t<Pointer>>, int> = 0>
  Argument(Pointer&&) = delete;  // a pointer has no size: pass Argument::buffer(pointer, count)

  template <class T>
  static Argument buffer(T* first, std::size_t count) {
    return {std::is_const_v<T> ? Form::const_buffer : Form::buffer, first, count};
  }

  // A struct's bytes, or those of a number of a class type, such as __half.
  template <class T>
  static Argument by_value(const T& value) {
    const auto copy = std::make_shared<const T>(value);
    Argument argument(Form::value, copy.get(), 1);
    argument.owner_ = copy;
    return argument;
  }

 private:
  friend class api::Binding;

  enum class Form : std::uint8_t { null, value, buffer, const_buffer };
  enum class Element : std::uint8_t { other, unsigned_integer, signed_integer, floating };

  template <class T>
  Argument(Form form, const T* first, std::size_t count)
      : form_(form), element_(kind_of<T>()), element_size_(sizeof(T)), first_(first), count_(count) {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel is given only bytes");
  }

  template <class T>
  static constexpr Element kind_of() {
    if (std::is_floating_point_v<T>) return Element::floating;
    if (std::is_signed_v<T>) return Element::signed_integer;
    return std::is_integral_v<T> || std::is_enum_v<T> ? Element::unsigned_integer : Element::other;
  }

  Form form_ = Form::null;
  Element element_ = Element::unsigned_integer;
  std::size_t element_size_ = 0;
  const void* first_ = nullptr;
  std::size_t count_ = 0;
  std::shared_ptr<const void> owner_;
};

}  // namespace ptxemu

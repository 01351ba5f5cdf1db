// A kernel's arguments. Include <ptxemu/ptxemu.h>, not this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ptxemu {

namespace api {
class Binding;
}

// How a tiled copy sees a buffer, as cuTensorMapEncodeTiled takes it. Each list starts with the innermost dimension.
struct TensorMap {
  std::vector<std::uint64_t> dims{};
  std::vector<std::uint64_t> box{};
  // In bytes, from the second dimension on. By default those of a packed tensor.
  std::vector<std::uint64_t> strides{};
  std::vector<std::uint64_t> element_strides{};
  // By default the buffer's.
  std::string type{};
  // In bytes.
  std::uint32_t interleave = 0;
  std::uint32_t swizzle = 0;
  bool fills_with_nan = false;
};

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

  static Argument of_bytes(const void* start, std::size_t size) {
    const auto* const first = static_cast<const std::byte*>(start);
    Argument argument = std::vector<std::byte>(first, first + size);
    argument.form_ = Form::value;
    argument.element_ = Element::other;
    return argument;
  }

  // A number that is converted to its parameter's type, as a launch file's is.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  static Argument converted(Number number) {
    Argument argument = by_value(static_cast<long double>(number));
    argument.form_ = Form::number;
    argument.element_ = kind_of<Number>();
    return argument;
  }

  // These give a buffer with one thing changed.

  // What messages and tolerances call it: letters, digits and _.
  Argument named(std::string name) const { return with(&Argument::name_, std::move(name)); }
  // The type of its elements, such as "bf16". If `is_meant`, kernels may access it as other floats.
  Argument holding(std::string type, bool is_meant = true) const {
    return with(&Argument::type_, std::move(type)).with(&Argument::type_is_meant_, is_meant);
  }
  // What kernels leave in it is not compared.
  Argument as_scratch() const { return with(&Argument::is_scratch_, true); }
  // The kernel gets the address of this byte of it.
  Argument at(std::int64_t offset) const { return with(&Argument::offset_, offset); }
  // The kernel gets a tensor map of it, by value.
  Argument through(TensorMap map) const {
    return with(&Argument::map_, std::make_shared<const TensorMap>(std::move(map)));
  }

 private:
  friend class api::Binding;

  enum class Form : std::uint8_t { null, value, number, buffer, const_buffer };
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

  template <class T>
  Argument with(T Argument::* member, T value) const {
    Argument changed = *this;
    changed.*member = std::move(value);
    return changed;
  }

  Form form_ = Form::null;
  Element element_ = Element::unsigned_integer;
  std::size_t element_size_ = 0;
  const void* first_ = nullptr;
  std::size_t count_ = 0;
  std::shared_ptr<const void> owner_;
  std::string name_;
  std::string type_;
  bool type_is_meant_ = true;
  bool is_scratch_ = false;
  std::int64_t offset_ = 0;
  std::shared_ptr<const TensorMap> map_;
};

}  // namespace ptxemu

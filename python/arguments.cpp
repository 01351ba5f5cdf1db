#include "python/arguments.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <string>

#include "python/options.h"

namespace ptxemu::python {
namespace {

// The classes that arguments are told apart by. They are never freed, since Python may end before static objects do.
struct Classes {
  static nb::handle named(const char* module, const char* name) {
    return nb::object(nb::module_::import_(module).attr(name)).release();
  }

  nb::handle array = named("numpy", "ndarray");
  nb::handle scalar = named("numpy", "generic");
  nb::handle as_array = named("numpy", "asarray");
  nb::handle buffer = named("ptxemu.launch", "Buffer");
  nb::handle tensor_map = named("ptxemu.launch", "TensorMap");
  nb::handle launch = named("ptxemu.launch", "Launch");
};

// An import lets go of the GIL, so a guarded static could deadlock.
const Classes& classes() {
  static const Classes* found = nullptr;
  if (found == nullptr) found = new Classes;
  return *found;
}

[[noreturn]] void refuse_layout() {
  throw nb::value_error(
      "a buffer must be C-contiguous, since a kernel gets only its address; pass a contiguous copy, or the array that "
      "it is a "
      "view of");
}

// `kind` is 'u', 's' or 'f'. Any other type is only bytes to a kernel.
std::string type_named(char kind, std::size_t size) {
  const bool is_known = std::has_single_bit(size) && size <= 8 && (kind != 'f' || size > 1);
  return is_known ? kind + std::to_string(8 * size) : "";
}

std::string type_of_numpy(nb::handle dtype) {
  if (nb::cast<bool>(dtype.attr("hasobject")) || !nb::cast<bool>(dtype.attr("isnative")))
    throw nb::type_error("a kernel cannot take Python objects, or bytes in another order; convert them with astype()");
  const auto size = nb::cast<std::size_t>(dtype.attr("itemsize"));
  switch (nb::cast<char>(dtype.attr("kind"))) {
    case 'b':
    case 'u': return type_named('u', size);
    case 'i': return type_named('s', size);
    case 'f': return type_named('f', size);
    case 'c': return type_named('f', size / 2);
    default: return nb::cast<std::string>(dtype.attr("name")) == "bfloat16" ? "bf16" : "";
  }
}

std::string type_of_dlpack(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  switch (static_cast<Code>(type.code)) {
    case Code::Bool:
    case Code::UInt: return type_named('u', type.bits / 8);
    case Code::Int: return type_named('s', type.bits / 8);
    case Code::Float: return type_named('f', type.bits / 8);
    case Code::Complex: return type_named('f', type.bits / 16);
    case Code::Bfloat: return "bf16";
    default: return "";
  }
}

Argument buffer_at(const void* start, std::size_t size, bool is_writable, std::string type) {
  const auto* bytes = static_cast<const std::byte*>(start);
  const Argument buffer =
      is_writable ? Argument::buffer(const_cast<std::byte*>(bytes), size) : Argument::buffer(bytes, size);
  // NumPy makes float64 unless it is told otherwise.
  return type.empty() ? buffer : buffer.holding(std::move(type), false);
}

Argument bytes_by_value(const nb::bytes& bytes) { return Argument::of_bytes(bytes.data(), bytes.size()); }

Argument integer(nb::handle object) {
  if (std::int64_t value = 0; nb::try_cast(object, value)) return Argument::converted(value);
  if (std::uint64_t value = 0; nb::try_cast(object, value)) return Argument::converted(value);
  throw nb::value_error("an integer argument has over 64 bits");
}

TensorMap map_of(nb::handle object) {
  Options fields = Options::attributes_of(object);
  TensorMap map;
  fields.take("dims", map.dims).take("box", map.box).take("strides", map.strides).take("type", map.type);
  fields.take("element_strides", map.element_strides).take("interleave", map.interleave).take("swizzle", map.swizzle);
  fields.take("fills_with_nan", map.fills_with_nan);
  return map;
}

}  // namespace

Dim3 shape_of(nb::handle object) {
  if (std::uint32_t x = 0; nb::try_cast(object, x)) return x;
  std::vector<std::uint32_t> extents;
  if (!nb::try_cast(object, extents) || extents.empty() || extents.size() > 3) {
    throw nb::value_error(
        ("a shape is one to three whole numbers below 2**32, not " + nb::cast<std::string>(nb::repr(object))).c_str());
  }
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

Argument Arguments::numpy_array(nb::handle array) {
  std::string type = type_of_numpy(array.attr("dtype"));
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), view.get(), PyBUF_STRIDES) != 0) throw nb::python_error();
  const std::shared_ptr<Py_buffer> held(view.release(), [](Py_buffer* done) {
    PyBuffer_Release(done);
    delete done;
  });
  if (PyBuffer_IsContiguous(held.get(), 'C') == 0) refuse_layout();
  views_.push_back(held);
  return buffer_at(held->buf, held->len, held->readonly == 0, std::move(type));
}

Argument Arguments::dlpack_tensor(nb::handle tensor) {
  // PyTorch may only note that a tensor's values are to be changed so.
  for (const char* pending : {"is_conj", "is_neg"}) {
    if (nb::hasattr(tensor, pending) && nb::cast<bool>(tensor.attr(pending)()))
      throw nb::value_error("a tensor's memory does not hold its values; call resolve_conj() and resolve_neg()");
  }
  nb::ndarray<> writable;
  const bool is_writable = nb::try_cast(tensor, writable, false);
  const auto held = std::make_shared<nb::ndarray<nb::ro>>(writable);
  if (!is_writable && !nb::try_cast(tensor, *held, false)) {
    tensor.attr("__dlpack__")();  // for its own error
    throw nb::type_error("a tensor cannot be read through DLPack");
  }
  if (held->device_type() != nb::device::cpu::value) throw nb::value_error("a tensor must be on the CPU");
  std::int64_t step = 1;
  for (std::size_t axis = held->ndim(); axis-- > 0 && held->size() != 0; step *= held->shape_ptr()[axis]) {
    if (held->shape(axis) != 1 && held->stride(axis) != step) refuse_layout();
  }
  views_.push_back(held);
  return buffer_at(held->data(), held->nbytes(), is_writable, type_of_dlpack(held->dtype()));
}

Argument Arguments::buffer(nb::handle object) {
  if (nb::isinstance(object, classes().array)) return numpy_array(object);
  if (nb::isinstance(object, classes().buffer)) {
    Argument result = buffer(object.attr("array"));
    std::string name;
    std::string type;
    std::int64_t offset = 0;
    Options::attributes_of(object).take("name", name).take("type", type).take("offset", offset);
    if (nb::bool_(object.attr("is_scratch"))) result = result.as_scratch();
    if (!type.empty()) result = result.holding(std::move(type));
    return result.named(std::move(name)).at(offset);
  }
  if (nb::hasattr(object, "__dlpack__")) return dlpack_tensor(object);
  if (PyObject_CheckBuffer(object.ptr()) != 0) return numpy_array(classes().as_array(nb::memoryview(object)));
  throw nb::type_error(("a kernel cannot take a " + nb::cast<std::string>(nb::inst_name(object)) +
                        "; give it a number, bytes, None, a NumPy array or a DLPack tensor")
                           .c_str());
}

Argument Arguments::argument(nb::handle object) {
  if (object.is_none()) return nullptr;
  // This comes first, since numpy.float64 is a float too.
  if (nb::isinstance(object, classes().scalar)) {
    const Argument value = bytes_by_value(nb::bytes(classes().as_array(object).attr("tobytes")()));
    return value.holding(type_of_numpy(object.attr("dtype")));
  }
  if (nb::isinstance<nb::int_>(object)) return integer(object);
  if (nb::isinstance<nb::float_>(object)) return Argument::converted(nb::cast<double>(object));
  if (nb::isinstance<nb::bytes>(object)) return bytes_by_value(nb::borrow<nb::bytes>(object));
  if (nb::isinstance(object, classes().tensor_map)) return buffer(object.attr("tensor")).through(map_of(object));
  return buffer(object);
}

Launch Arguments::launch(nb::handle object) {
  if (!nb::isinstance(object, classes().launch)) throw nb::type_error("a launch is a ptxemu.Launch");
  Launch result{.grid = shape_of(object.attr("grid")), .block = shape_of(object.attr("block"))};
  Options fields = Options::attributes_of(object);
  fields.take("kernel", result.kernel).take("dynamic_shared_bytes", result.dynamic_shared_bytes);
  if (const nb::object cluster = fields.take("cluster")) result.cluster = shape_of(cluster);
  for (const nb::handle each : object.attr("arguments")) result.arguments.push_back(argument(each));
  return result;
}

std::vector<Launch> Arguments::launches(nb::handle object) {
  if (nb::isinstance(object, classes().launch)) return {launch(object)};
  std::vector<Launch> all;
  for (const nb::handle each : object) all.push_back(launch(each));
  return all;
}

Variables Arguments::variables(nb::handle mapping) {
  Variables all;
  if (!mapping) return all;
  for (const nb::handle name : mapping) all.emplace(nb::str(name).c_str(), argument(mapping[name]));
  return all;
}

}  // namespace ptxemu::python

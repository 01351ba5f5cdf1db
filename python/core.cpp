// The extension ptxemu._core. ptxemu/_core.pyi describes it. Results are tuples, in the order of ptxemu/results.py.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <map>

#include "ptxemu/ptxemu.h"
#include "python/arguments.h"
#include "python/interruptible.h"
#include "python/options.h"

namespace ptxemu::python {
namespace {

using Path = std::filesystem::path;

// What a kernel prints, and comments in PTX, may be in any encoding.
nb::object text_of(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

template <class T, class Convert>
nb::list list_of(const std::vector<T>& items, Convert convert) {
  nb::list list;
  for (const T& item : items) list.append(convert(item));
  return list;
}

nb::list texts_of(const std::vector<std::string>& texts) { return list_of(texts, text_of); }

nb::tuple tuple_of(const RunResult& run) {
  return nb::make_tuple(text_of(run.output), run.warp_instructions, run.thread_instructions, run.spill_load_bytes,
                        run.spill_store_bytes, texts_of(run.warnings));
}

nb::tuple tuple_of(const Verdict& verdict) {
  const char* const status = verdict.ok() ? "ok" : verdict.status == Status::mismatch ? "mismatch" : "inconclusive";
  return nb::make_tuple(status, text_of(verdict.reason), verdict.coverage, texts_of(verdict.warnings));
}

void translate(const std::exception_ptr& thrown, void*) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  const nb::object type = nb::module_::import_("ptxemu.results").attr(error.is_fault() ? "Fault" : "Error");
  const nb::object exception = type(text_of(error.what()), error.kind(), text_of(error.message()),
                                    text_of(error.file()), error.line(), text_of(error.hint()));
  PyErr_SetObject(type.ptr(), exception.ptr());
}

struct HeldDevice {
  Device device;
  std::map<std::uint64_t, Arguments> kept;
};

// The arguments of one call. Its members need the GIL, unlike what they give.
struct Call {
  Call(nb::handle given_launches, const nb::dict& given_options)
      : options(given_options), launches(arguments.launches(given_launches)) {}

  template <class Job>
  auto finish(Job job) {
    options.finish();
    return interruptible(job);
  }

  Arguments arguments;
  Options options;
  std::vector<Launch> launches;
};

Module from_text(const nb::bytes& bytes, const std::string& name, const nb::dict& given) {
  Call call(nb::tuple(), given);
  const LoadOptions options = call.options.load();
  const std::string ptx(bytes.c_str(), bytes.size());
  return call.finish([&] { return Module::from_text(ptx, name, options); });
}

Module from_file(const Path& path, const nb::dict& given) {
  Call call(nb::tuple(), given);
  const LoadOptions options = call.options.load();
  return call.finish([&] { return Module::from_file(path, options); });
}

nb::tuple run(const Module& module, HeldDevice* on, nb::handle launches, const nb::dict& given) {
  Call call(launches, given);
  const RunOptions options = call.options.run(call.arguments);
  return tuple_of(call.finish([&] {
    return on != nullptr ? on->device.run(module, call.launches, options) : module.run(call.launches, options);
  }));
}

nb::tuple allocate(const Module& module, nb::handle launches, const nb::dict& given) {
  Call call(launches, given);
  const AllocateOptions options = call.options.allocate();
  Allocation allocation = call.finish([&] { return module.allocate(options, call.launches); });
  return nb::make_tuple(allocation.module, list_of(allocation.kernels, [](const KernelAllocation& kernel) {
                          return nb::make_tuple(text_of(kernel.kernel), kernel.registers, kernel.max_live,
                                                texts_of(kernel.spilled));
                        }));
}

nb::tuple verify(const Module& module, const HeldDevice* on, const Module* rewrite, nb::handle launches,
                 const nb::dict& given) {
  Call call(launches, given);
  const AllocateOptions allocation = rewrite == nullptr ? call.options.allocate() : AllocateOptions{};
  const VerifyOptions options = call.options.verify(call.arguments);
  return tuple_of(call.finish([&] {
    if (rewrite == nullptr) return module.verify(allocation, call.launches, options);
    return on != nullptr ? on->device.verify(module, *rewrite, call.launches, options)
                         : module.verify(*rewrite, call.launches, options);
  }));
}

nb::tuple verify_auto(const Module& module, const Module* rewrite, const nb::dict& given) {
  Call call(nb::tuple(), given);
  const AllocateOptions allocation = rewrite == nullptr ? call.options.allocate() : AllocateOptions{};
  const VerifyAutoOptions options = call.options.verify_auto();
  return tuple_of(call.finish([&] {
    return rewrite != nullptr ? module.verify_auto(*rewrite, options) : module.verify_auto(allocation, options);
  }));
}

nb::tuple sweep(const Module& module, nb::handle launches, const nb::dict& given) {
  Call call(launches, given);
  const SweepOptions options = call.options.sweep(call.arguments);
  const Sweep result = call.finish([&] { return module.sweep(call.launches, options); });
  const auto row_of = [](const SweepRow& row) {
    return nb::make_tuple(text_of(row.kernel), row.max_registers, row.registers, row.blocks_per_sm, row.occupancy,
                          row.warp_instructions, row.spill_load_bytes, row.spill_store_bytes);
  };
  return nb::make_tuple(list_of(result.rows, row_of), texts_of(result.warnings));
}

nb::tuple profile(const Module& module, nb::handle launches, const nb::dict& given) {
  Call call(launches, given);
  const ProfileOptions options = call.options.profile(call.arguments);
  const Profile result = call.finish([&] { return module.profile(call.launches, options); });
  return nb::make_tuple(text_of(result.json), texts_of(result.warnings));
}

nb::tuple trace(const Module& module, nb::handle launches, const Path& output, const nb::dict& given) {
  Call call(launches, given);
  const TraceOptions options = call.options.trace(call.arguments);
  return tuple_of(call.finish([&] { return module.trace(call.launches, output, options); }));
}

// These two may wait for another thread's kernel.
std::uint64_t keep(HeldDevice& held, nb::handle buffer) {
  Arguments arguments;
  const Argument argument = arguments.argument(buffer);
  const std::uint64_t address = interruptible([&] { return held.device.keep(argument); });
  held.kept[address] = std::move(arguments);
  return address;
}

void release(HeldDevice& held, std::uint64_t address) {
  // Another thread may keep it again as soon as it is released.
  auto owner = held.kept.extract(address);
  try {
    run_interruptibly([&] { held.device.release(address); });
  } catch (const nb::python_error&) {
    held.kept.insert(std::move(owner));
    throw;
  }
}

nb::tuple gpu(std::string_view architecture) {
  const Gpu found = gpu_named(architecture);
  return nb::make_tuple(found.sm, found.sm_count, found.registers_per_sm, found.warps_per_sm, found.shared_per_sm,
                        found.max_shared_per_block);
}

}  // namespace

NB_MODULE(_core, core) {
  using namespace nb::literals;
  // Test runners keep modules until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  core.def("version", &version).def("gpu", &gpu).def("from_text", &from_text).def("from_file", &from_file);
  nb::class_<HeldDevice>(core, "Device").def(nb::init<>()).def("keep", &keep).def("release", &release);
  nb::class_<Module>(core, "Module")
      .def("text", [](const Module& module) { return text_of(module.text()); })
      .def("cubin", [](const Module& module) { return nb::bytes(module.cubin().data(), module.cubin().size()); })
      .def("kernels", [](const Module& module) { return texts_of(module.kernels()); })
      .def("warnings", [](const Module& module) { return texts_of(module.warnings()); })
      .def("run", &run, "device"_a.none(), "launches"_a, "options"_a)
      .def("allocate", &allocate)
      .def("verify", &verify, "device"_a.none(), "rewrite"_a.none(), "launches"_a, "options"_a)
      .def("verify_auto", &verify_auto, "rewrite"_a.none(), "options"_a)
      .def("sweep", &sweep)
      .def("profile", &profile)
      .def("trace", &trace);
}

}  // namespace ptxemu::python

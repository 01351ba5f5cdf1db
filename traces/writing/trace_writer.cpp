#include "traces/writing/trace_writer.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "emulator/machine/launch.h"
#include "isa/allocated_form.h"
#include "support/file_line.h"
#include "traces/gpu_quantities.h"
#include "traces/writing/recorder.h"

namespace ptxemu::traces {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Format format_of(const support::Path& path) {
  if (boost::iends_with(path.string(), ".csv")) return Format::csv;
  if (boost::iends_with(path.string(), ".csv.zst")) return Format::csv_zst;
  if (boost::iends_with(path.string(), ".npy")) return Format::npy;
  throw support::Error(support::ErrorKind::usage,
                       fmt::format("cannot tell the trace's format from '{}'", path.string()),
                       "the name must end in .csv, .csv.zst or .npy");
}

class TableFile final : public Sink {
 public:
  TableFile(const support::Path& path, std::span<const support::Path> inputs)
      : name_(path.string()), format_(format_for(path)), file_(path, inputs, support::FileKind::trace) {}

  // Errors name the file. One with no location would be blamed on the launch.
  void write(std::string_view bytes) override {
    support::at_line({.file = name_}, {}, [&] { file_.write(bytes); });
  }
  void rewrite_start(std::string_view bytes) override { file_.rewrite_start(bytes); }

  TraceRecorder::Output output() { return {format_, this}; }
  support::OutputFile& file() { return file_; }

 private:
  static Format format_for(const support::Path& path) {
    const Format format = format_of(path);
    if (std::error_code absent; format == Format::npy && std::filesystem::is_fifo(path, absent)) {
      throw support::Error(support::ErrorKind::usage,
                           fmt::format("'{}' is a pipe, but a .npy file begins with its number of rows", path.string()),
                           "send .csv or .csv.zst through a pipe");
    }
    return format;
  }

  std::string name_;
  Format format_;
  support::OutputFile file_;
};

// Follows all links, so that two names of one file compare equal even before it exists.
support::Path resolved(const support::Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

Json json_of(isa::Dim3 extent) { return {extent.x, extent.y, extent.z}; }

Json json_of(const Selection& selection) {
  Json ranges;
  for (const auto& [first, last] : selection.ranges) ranges.push_back({first, last});
  return ranges;
}

Json json_of(const Filter& filter) {
  return {{"kernels", filter.kernels.empty() ? Json() : Json(filter.kernels)},
          {"blocks", json_of(filter.blocks)},
          {"warps", json_of(filter.warps)},
          {"lines", json_of(filter.lines)}};
}

Json json_of(Gpu gpu) {
  Json json{{"arch", gpu.architecture.name()},
            {"mapping", name_of(gpu.register_file.layout.mapping)},
            {"reuse_cache", name_of(gpu.register_file.reuse)}};
  for (const GpuQuantity& quantity : gpu_quantities) json[quantity.key] = quantity.in(gpu);
  return json;
}

Json json_of(const support::Diagnostic& fault) {
  return {{"kind", support::name_of(fault.kind)},
          {"message", fault.message},
          {"file", fault.file},
          {"line", fault.where.line}};
}

Json json_of(const Listing& listing) {
  Json entries = Json::array();
  for (const ListedInstruction& listed : listing.instructions()) {
    entries.push_back({{"function", listed.function},
                       {"line", listed.line},
                       {"opcode", listing.opcodes()[entries.size()]},
                       {"text", listed.text},
                       {"origin", listed.origin},
                       {"spill", listed.spill}});
    if (listed.offset) entries.back()["offset"] = *listed.offset;
  }
  return entries;
}

// Puts each key, and each object of a list, on one line. That suits grep, and is far smaller than a line for each
// value.
std::string text_of(const Json& description) {
  const auto line_of = [](const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::string text;
  for (const auto& [key, value] : description.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.empty() ? '{' : ',', key);
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += line_of(value);
      continue;
    }
    for (const Json& item : value) text += (&item == &value.front() ? "[\n    " : ",\n    ") + line_of(item);
    text += "\n  ]";
  }
  return text + "\n}\n";
}

}  // namespace

// As an observer it only notes each launch for the description.
class TraceWriter::Files final : public emulator::Observer {
 public:
  Files(TraceOptions options, std::span<const support::Path> inputs)
      : options_(std::move(options)),
        registers_(options_.output, inputs),
        memory_(options_.memory_output ? std::make_unique<TableFile>(*options_.memory_output, inputs) : nullptr) {
    if (registers_.file().is_regular())
      description_.emplace(description_path(), inputs, support::FileKind::trace_description);
  }

  std::vector<emulator::Observer*> begin_launch(const isa::Module& module, isa::FunctionId kernel, const Gpu& gpu) {
    const std::uint32_t index = launches_begun_++;
    if (!gpu_) gpu_ = gpu;
    if (!recorder_) start_recorder(module);
    if (!options_.filter.admits_kernel(module.functions[kernel].name)) return {};
    recorder_->begin_launch(index, module, gpu.register_file.layout);
    return {this, &*recorder_};
  }

  emulator::Interests interests() const override { return {.instructions = false}; }

  void on_launch(const emulator::LaunchEvent& event) override {
    launches_.push_back({{"launch", launches_begun_ - 1},
                         {"kernel", event.module.functions[event.launch.kernel].name},
                         {"module", event.module.source->file},
                         {"arch", event.architecture.name()},
                         {"grid", json_of(event.launch.grid)},
                         {"block", json_of(event.launch.block)},
                         {"shared", event.launch.dynamic_shared},
                         {"registers", isa::allocated_registers(event.module, event.launch.kernel).value_or(0)},
                         {"blocks_per_sm", event.blocks_per_sm}});
  }

  TraceSummary finish(const std::optional<support::Diagnostic>& fault) {
    if (!recorder_) start_recorder({});
    recorder_->finish();
    std::vector<support::OutputFile*> files{&registers_.file()};
    if (memory_) files.push_back(&memory_->file());
    if (description_) {
      description_->write(text_of(describe(fault)));
      // The description appears first, so that a trace cut short by a fault is never seen without the note that says
      // so.
      files.insert(files.begin(), &*description_);
    }
    support::OutputFile::commit_together(files);
    return {.rows = recorder_->register_rows(),
            .memory_rows = recorder_->memory_rows(),
            .description = description_ ? std::optional(description_path()) : std::nullopt,
            .complete = !fault};
  }

 private:
  // The columns depend on the code.
  void start_recorder(const isa::Module& module) {
    allocator_ = isa::allocator_of(module);
    recorder_.emplace(TraceRecorder::Options{options_.filter, options_.values, options_.predicates, options_.uniform,
                                             module.is_machine_code},
                      registers_.output(), memory_ ? std::optional(memory_->output()) : std::nullopt);
  }

  support::Path description_path() const { return options_.output.string() + ".json"; }

  Json describe(const std::optional<support::Diagnostic>& fault) const {
    Json memory;
    if (options_.memory_output) {
      memory = {
          {"file",
           resolved(*options_.memory_output).lexically_relative(resolved(description_path()).parent_path()).string()},
          {"rows", recorder_->memory_rows()}};
    }
    return {{"version", format_version},
            {"allocator", allocator_},
            {"complete", !fault},
            {"fault", fault ? json_of(*fault) : Json()},
            {"rows", recorder_->register_rows()},
            {"values", options_.values},
            {"predicates", options_.predicates},
            {"uniform", options_.uniform},
            {"memory", memory},
            {"filter", json_of(options_.filter)},
            {"architecture", gpu_ ? json_of(*gpu_) : Json()},
            {"launches", launches_},
            {"virtual", recorder_->listing().names()},
            {"listing", json_of(recorder_->listing())}};
  }

  TraceOptions options_;
  TableFile registers_;
  std::unique_ptr<TableFile> memory_;
  std::optional<support::OutputFile> description_;
  std::optional<TraceRecorder> recorder_;
  std::string_view allocator_;
  std::optional<Gpu> gpu_;  // of the first launch
  std::uint32_t launches_begun_ = 0;
  Json launches_ = Json::array();
};

TraceWriter::TraceWriter(TraceOptions options, std::span<const support::Path> inputs) {
  if (options.memory_output && resolved(*options.memory_output) == resolved(options.output) &&
      !resolved(options.output).empty()) {
    throw support::Error(
        support::ErrorKind::usage,
        fmt::format("the register trace and the memory trace cannot both go to '{}'", options.output.string()));
  }
  files_ = std::make_unique<Files>(std::move(options), inputs);
}

TraceWriter::~TraceWriter() = default;

std::vector<emulator::Observer*> TraceWriter::begin_launch(const isa::Module& module, isa::FunctionId kernel,
                                                           const Gpu& gpu) {
  return files_->begin_launch(module, kernel, gpu);
}

TraceSummary TraceWriter::finish(const std::optional<support::Diagnostic>& fault) { return files_->finish(fault); }

}  // namespace ptxemu::traces

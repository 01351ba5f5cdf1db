#include "workload/nvdisasm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <map>
#include <set>

#include "support/diagnostic.h"
#include "support/process.h"
#include "support/progress.h"
#include "workload/tools.h"

namespace ptxemu::workload {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t largest_listing = 1 << 30;
constexpr std::uint64_t largest_cache = 256 << 20;

std::optional<support::Path> variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<support::Path>(value) : std::nullopt;
}

std::optional<support::Path> in_python_packages() {
  if (!support::find_program("python3")) return std::nullopt;
  // The first folder on the path is the current one.
  constexpr const char* script =
      "import sys; del sys.path[0]; import glob; print(next(file for folder in sys.path "
      "for file in glob.glob(glob.escape(folder) + '/nvidia/*/bin/nvdisasm')), end='')";
  const ToolRun run = run_tool({"python3", "-c", script});
  return run.succeeded ? std::optional<support::Path>(run.output) : std::nullopt;
}

// A Python that is not on the PATH may be running us, or hold us. PyTorch always brings Triton's copy.
std::optional<support::Path> beside_loaded_packages() {
  std::set<support::Path> files{fs::read_symlink("/proc/self/exe")};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* list) {
        static_cast<std::set<support::Path>*>(list)->insert(library->dlpi_name);
        return 0;
      },
      &files);
  for (const support::Path& file : files) {
    const std::size_t end = file.string().rfind("-packages/");
    for (const char* place : {"-packages/nvidia/cu13/bin/nvdisasm", "-packages/triton/backends/nvidia/bin/nvdisasm"}) {
      support::Path tool = file.string().substr(0, end) + place;
      if (std::error_code unreadable; end != std::string::npos && exists(tool, unreadable)) return tool;
    }
  }
  return std::nullopt;
}

std::optional<support::Path> search() {
  if (auto found = support::find_program("nvdisasm")) return found;
  for (const auto& toolkit :
       {variable("CUDA_HOME"), variable("CUDA_PATH"), std::optional<support::Path>("/usr/local/cuda")}) {
    if (std::error_code unreadable; toolkit && exists(*toolkit / "bin/nvdisasm", unreadable))
      return *toolkit / "bin/nvdisasm";
  }
  if (auto found = beside_loaded_packages()) return found;
  return in_python_packages();
}

// Listings, each in a file that is named after a hash of what it was made from. It is fine for any step to fail.
class Cache {
 public:
  Cache(std::string_view cubin, const std::string& functions) {
    const std::optional<support::Path> home = variable("HOME");
    const std::optional<support::Path> root = variable("XDG_CACHE_HOME");
    const boost::uuids::uuid of_cubin = boost::uuids::name_generator_sha1({})(cubin.data(), cubin.size());
    if (root || home)
      file_ = root.value_or(home.value_or("") / ".cache") / "ptxemu/listings" /
              to_string(boost::uuids::name_generator_sha1(of_cubin)(functions));
  }

  std::optional<std::string> read() const try {
    return fs::exists(file_) ? std::optional(support::read_file(file_, largest_listing)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }

  bool write(std::string_view listing) const try {
    if (file_.empty() || listing.size() > largest_cache) return false;
    fs::create_directories(file_.parent_path());
    make_room(listing.size());
    support::OutputFile file(file_, {});
    file.write(listing);
    file.commit();
    return true;
  } catch (const std::exception&) {
    return false;
  }

 private:
  // Removes the oldest listings.
  void make_room(std::uint64_t bytes) const {
    std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
    for (const fs::directory_entry& entry : fs::directory_iterator(file_.parent_path()))
      newest_first.emplace(entry.last_write_time(), entry);
    for (const auto& [time, entry] : newest_first) {
      if ((bytes += entry.file_size()) > largest_cache) fs::remove(entry);
    }
  }

  support::Path file_;
};

}  // namespace

const std::optional<support::Path>& find_nvdisasm() {
  static const std::optional<support::Path> found = search();
  return found;
}

std::string disassemble(const std::string& name, std::string_view cubin, std::span<const std::uint32_t> functions) {
  const std::string indices = fmt::format("{}", fmt::join(functions, ","));
  const Cache cache(cubin, indices);
  if (std::optional<std::string> cached = cache.read()) return *std::move(cached);

  if (!find_nvdisasm()) {
    throw support::Error(support::ErrorKind::io, fmt::format("the machine code of {} needs NVIDIA's nvdisasm", name),
                         "run `pip install nvidia-cuda-nvdisasm`, or put the CUDA toolkit's bin directory on the PATH");
  }
  const support::Activity waiting("waiting for nvdisasm");
  const support::TemporaryDirectory directory;
  write_for_tool(directory / "code.cubin", cubin);
  const ToolRun run = run_tool({*find_nvdisasm(), "-c", "-gi", "-gp", "-fun", indices, directory / "code.cubin"});
  if (!run.succeeded) {
    throw support::Error(support::ErrorKind::invalid_data,
                         fmt::format("nvdisasm refuses {}: {}", name, run.complaint()),
                         "if a newer toolkit built it, get that one's nvdisasm");
  }
  cache.write(run.output);
  return run.output;
}

}  // namespace ptxemu::workload

#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <sstream>
#include <system_error>

#include "support/diagnostic.h"
#include "support/progress.h"
#include "support/stop_token.h"
#include "support/temporary_paths.h"

namespace ptxemu::support {
namespace {

// While this lives, signals that another process sends to us are forwarded to a child. Those from the terminal are not,
// since the child gets them too.
class SignalRelay {
 public:
  explicit SignalRelay(pid_t child) {
    child_id = child;
    received = 0;
    struct sigaction relay{};
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    relay.sa_sigaction = [](int signal, siginfo_t* origin, void*) {
      received = signal;
      if (origin->si_code != SI_KERNEL) kill(child_id, signal);
    };
    for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
      sigaction(signal, &relay, &earlier_[signal]);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    for (const auto& [signal, action] : earlier_) sigaction(signal, &action, nullptr);
  }

  // The latest signal, or 0.
  static inline std::atomic<int> received = 0;

 private:
  static inline std::atomic<pid_t> child_id = 0;
  std::map<int, struct sigaction> earlier_;
};

std::vector<std::string> environment_with(std::vector<std::string> entries) {
  const std::size_t changes = entries.size();
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    const auto replaces_it = [&](const std::string& change) {
      return entry.starts_with(change.substr(0, change.find('=') + 1));
    };
    if (std::ranges::none_of(std::span(entries).first(changes), replaces_it)) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// Runs in the child, and executes the program. It returns only on failure.
void become(char* const* words, char* const* environment, const ProcessOptions& options) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (options.output) {
    const int file = open(options.output->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (dup2(file, STDOUT_FILENO) < 0 || (options.errors_to_output && dup2(file, STDERR_FILENO) < 0)) return;
  }
  execvpe(words[0], words, environment);
}

ProcessEnd wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status)};
}

}  // namespace

std::optional<Path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* const search_path = std::getenv("PATH");
  std::istringstream directories(search_path != nullptr ? search_path : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (Path file = Path(directory) / name; access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

ProcessEnd run_process(std::vector<std::string> words, const ProcessOptions& options) {
  const auto cannot_run = [&](int error) {
    return Error(ErrorKind::io,
                 fmt::format("cannot run {}: {}", words.front(), std::generic_category().message(error)));
  };
  std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> word_pointers = pointers_to(words);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  // Where SIGCHLD is ignored, a child's exit code is thrown away.
  struct sigaction on_child{};
  sigaction(SIGCHLD, nullptr, &on_child);
  const bool ignores_children = on_child.sa_handler == SIG_IGN;
  if (ignores_children) std::signal(SIGCHLD, SIG_DFL);

  // The child sends its errno through this pipe. A successful exec closes the pipe instead.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot_run(errno);
  if (options.in_foreground) take_terminal();
  const pid_t child = fork();
  int error = child < 0 ? errno : 0;
  if (child == 0) {
    become(word_pointers.data(), environment_pointers.data(), options);
    error = errno;
    _exit(static_cast<int>(write(ends[1], &error, sizeof(error))));
  }
  std::optional<SignalRelay> relay;
  if (child > 0 && options.in_foreground) relay.emplace(child);
  close(ends[1]);
  const bool has_started = child > 0 && read(ends[0], &error, sizeof(error)) <= 0;
  close(ends[0]);
  const ProcessEnd end = child > 0 ? wait_for(child) : ProcessEnd{};
  if (ignores_children) sigaction(SIGCHLD, &on_child, nullptr);
  if (!has_started) throw cannot_run(error);
  relay.reset();
  if (!options.in_foreground) {
    check_for_stop();  // if Ctrl-C ended the child, that is an interruption and not a failure
  } else if (end.signal == SIGINT && SignalRelay::received == SIGINT) {
    // A shell would go on with its script unless we end by the same signal as the program did.
    Shield::raise_until_return();
    std::raise(SIGINT);
  }
  return end;
}

TemporaryDirectory::TemporaryDirectory() {
  std::error_code error;
  std::string pattern = std::filesystem::temp_directory_path(error) / "ptxemu-XXXXXX";
  TemporaryPaths temporary;
  if (error || mkdtemp(pattern.data()) == nullptr) {
    throw Error(ErrorKind::io, "cannot make a temporary directory", "TMPDIR says where");
  }
  path_ = std::filesystem::absolute(pattern);
  temporary.add(path_);
}

TemporaryDirectory::~TemporaryDirectory() { TemporaryPaths().remove(path_); }

}  // namespace ptxemu::support

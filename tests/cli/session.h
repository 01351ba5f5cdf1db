// The program itself, as a user runs it: in the foreground of a terminal of its own.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::cli {

class Session {
 public:
  // A shell execs `command` in `directory`. $PTXEMU is the program.
  Session(const std::string& directory, const std::string& command, unsigned short columns = 100) {
    const std::string script = "cd \"$1\"; export TERM=xterm PTXEMU=\"$0\"; unset NO_COLOR; exec " + command;
    const winsize size{.ws_row = 24, .ws_col = columns};
    process_ = forkpty(&terminal_, nullptr, nullptr, &size);
    if (process_ < 0) throw std::runtime_error("cannot make a terminal");
    if (process_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The tests may have been started by nohup, or in the background.
    for (const int signal : {SIGINT, SIGHUP, SIGTERM, SIGPIPE}) std::signal(signal, SIG_DFL);
    execl("/bin/sh", "sh", "-c", script.c_str(), PTXEMU_BINARY_DIR "/ptxemu", directory.c_str(), nullptr);
    _exit(127);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
    close(terminal_);
  }

  // All that it has written to the terminal, as far as that has been read.
  const std::string& shown() const { return shown_; }

  // Throws if the program ends first.
  void await(std::string_view text) {
    while (shown_.find(text, awaited_) == std::string::npos) {
      if (!read_more()) throw std::runtime_error("'" + std::string(text) + "' never came, only: " + shown_);
    }
    awaited_ = shown_.find(text, awaited_) + text.size();
  }

  void type(std::string_view keys) const {
    if (write(terminal_, keys.data(), keys.size()) < 0) throw std::runtime_error("cannot type");
  }
  void press_ctrl_c() const { type("\x03"); }
  void send(int signal) const { kill(process_, signal); }

  // Its exit code, or minus the signal that ended it.
  int await_end() {
    while (read_more()) continue;
    int status = 0;
    waitpid(process_, &status, 0);
    process_ = 0;
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  }

 private:
  bool read_more() {
    constexpr int hung_milliseconds = 300'000;
    pollfd request{.fd = terminal_, .events = POLLIN};
    if (poll(&request, 1, hung_milliseconds) == 0) throw std::runtime_error("it hangs after: " + shown_);
    std::array<char, 4096> chunk;
    const ssize_t size = read(terminal_, chunk.data(), chunk.size());
    if (size > 0) shown_.append(chunk.data(), size);
    return size > 0;
  }

  pid_t process_ = 0;
  int terminal_ = -1;
  std::string shown_;
  std::size_t awaited_ = 0;
};

}  // namespace ptxemu::cli

// What jobs are doing, for another thread to show. Jobs only announce it; none prints.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ptxemu::support {

class StopToken;

// One activity, as it stood at some moment.
struct Progress {
  // A phrase that can follow "interrupted while", such as "reading blur.ptx".
  std::string what;
  // What is counted, in the plural: "blocks". Empty if nothing is.
  std::string unit;
  std::uint64_t done = 0;
  std::uint64_t total = 0;  // 0 if it is not known
  std::uint64_t warp_instructions = 0;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

// A local variable that announces a piece of work for as long as it lives. Its parent is the activity that was current
// when it was made.
class Activity {
 public:
  // Fills in the counts, for work that keeps its own. Another thread calls it.
  using Counter = std::function<void(Progress& now)>;

  explicit Activity(std::string what, std::string unit = {}, std::uint64_t total = 0, Counter counter = {});
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // Any thread may count one more as done.
  void advance() { ++done_; }

  // The innermost activity on this thread; null if there is none.
  static const Activity* current();
  // The chain of activities of the call that has this token, from the outermost inwards. Where several run side by
  // side, it follows the oldest.
  static std::vector<Progress> snapshot(const StopToken& call);

  // Makes an activity current on this thread, which may be helping the one that made it.
  class Scope {
   public:
    explicit Scope(const Activity* activity);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Activity* outer_;
  };

 private:
  Progress progress() const;

  const Progress fixed_;
  const Counter counter_;
  const StopToken* const call_;
  std::atomic<std::uint64_t> done_ = 0;
  const Activity* const parent_ = current();
  const Scope scope_{this};
};

// A job calls this before it, or a program that it runs, uses the terminal. No progress is shown there afterwards.
void take_terminal();
bool is_terminal_taken();

}  // namespace ptxemu::support

#include "support/progress.h"

#include <mutex>
#include <utility>

#include "support/stop_token.h"

namespace ptxemu::support {
namespace {

struct Activities {
  std::mutex mutex;
  std::vector<const Activity*> by_age;
};

// Never destroyed, since a library's user may run jobs from exit handlers.
Activities& activities() {
  static auto* const all = new Activities;
  return *all;
}

thread_local const Activity* innermost = nullptr;
std::atomic<bool> terminal_taken = false;

}  // namespace

Activity::Activity(std::string what, std::string unit, std::uint64_t total, Counter counter)
    : fixed_{.what = std::move(what), .unit = std::move(unit), .total = total},
      counter_(std::move(counter)),
      call_(StopToken::current()) {
  const std::scoped_lock lock(activities().mutex);
  activities().by_age.push_back(this);
}

Activity::~Activity() {
  const std::scoped_lock lock(activities().mutex);
  std::erase(activities().by_age, this);
}

Progress Activity::progress() const {
  Progress now = fixed_;
  now.done = done_;
  if (counter_) counter_(now);
  return now;
}

const Activity* Activity::current() { return innermost; }

std::vector<Progress> Activity::snapshot(const StopToken& call) {
  const std::scoped_lock lock(activities().mutex);
  std::vector<Progress> chain;
  const Activity* last = nullptr;
  for (const Activity* activity : activities().by_age) {
    if (activity->call_ != &call || activity->parent_ != last) continue;
    chain.push_back(activity->progress());
    last = activity;
  }
  return chain;
}

Activity::Scope::Scope(const Activity* activity) : outer_(std::exchange(innermost, activity)) {}
Activity::Scope::~Scope() { innermost = outer_; }

void take_terminal() { terminal_taken = true; }
bool is_terminal_taken() { return terminal_taken; }

}  // namespace ptxemu::support

#include "sanitizer/races/in_flight.h"

#include <ranges>

namespace ptxemu::sanitizer {

// Accesses that can only complete together share a ticket.
Ticket InFlight::ticket_for(emulator::ThreadId thread, isa::Channel channel, std::uint64_t destination,
                            std::vector<Completion>& completions) {
  Queue& queue = queue_of(thread, channel);
  for (const Entry& entry : std::views::reverse(queue.entries)) {
    if (entry.group != queue.groups.open() || completions[entry.ticket].attached != never) break;
    if (entry.destination == destination) return entry.ticket;
  }
  const auto ticket = static_cast<Ticket>(completions.size());
  completions.emplace_back();
  queue.entries.push_back({ticket, queue.groups.open(), destination});
  return ticket;
}

void InFlight::wait(emulator::ThreadId thread, isa::Channel channel, std::uint64_t groups_left, Time now,
                    std::vector<Completion>& completions) {
  Queue& queue = queue_of(thread, channel);
  const std::uint64_t first_left = queue.groups.first_left_by(groups_left);
  auto entry = queue.entries.begin();
  for (; entry != queue.entries.end() && entry->group < first_left; ++entry) completions[entry->ticket].awaited = now;
  queue.entries.erase(queue.entries.begin(), entry);
}

void InFlight::attach(emulator::ThreadId thread, isa::Channel channel, std::uint64_t owner, const Completion& how,
                      std::vector<Completion>& completions) {
  std::vector<Entry>& entries = queue_of(thread, channel).entries;
  const auto is_attached = [&](const Entry& entry) { return completions[entry.ticket].attached != never; };
  for (const Entry& entry : std::views::reverse(entries)) {
    if (is_attached(entry)) break;
    if (entry.destination == anywhere || entry.destination == owner) completions[entry.ticket] = how;
  }
  // A cp.async stays queued, since the thread may still wait for its group too.
  if (channel == isa::Channel::signalled) std::erase_if(entries, is_attached);
}

}  // namespace ptxemu::sanitizer

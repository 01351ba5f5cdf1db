#include "sanitizer/races/history.h"

#include <algorithm>
#include <ranges>

namespace ptxemu::sanitizer {
namespace {

using AccessRecords = History::AccessRecords;

void drop_empty(AccessRecords& records) {
  auto kept = records.begin();
  for (const AccessRecord& record : records) {
    *kept = record;
    kept += record.bytes != 0 ? 1 : 0;
  }
  records.erase(kept, records.end());
}

// An atomic has observed the strong writes before it, so what is ordered after it is ordered after them.
void clear_observed(AccessRecords& writes) {
  ByteMask covered = 0;
  for (AccessRecord& write : std::views::reverse(writes)) {
    if (write.is_strong()) write.bytes &= ~covered;
    if (write.shape.atomic) covered |= write.bytes;
  }
}

// Drops repeats: whatever is ordered after a thread's later access is also ordered after its earlier one.
void clear_repeats(AccessRecords& records) {
  std::array<const AccessRecord*, 128> later{};
  for (AccessRecord& record : std::views::reverse(records)) {
    const std::uint32_t key = std::bit_cast<std::uint32_t>(record.shape) + record.block;
    const AccessRecord*& twin = later[key * 0x9e3779b1 >> 25];
    if (twin != nullptr && twin->shape == record.shape && twin->block == record.block) record.bytes &= ~twin->bytes;
    if (record.bytes != 0) twin = &record;
  }
}

// Keeps the oldest and the newest records, which are the most likely to come from threads that are far apart.
void clear_surplus(AccessRecords& records, std::size_t most) {
  const std::size_t oldest = most / 4;
  ByteMask covered = 0;
  for (std::size_t i = records.size(); i-- > oldest;) {
    if (records.size() - i > most - oldest && (records[i].bytes & ~covered) == 0) records[i].bytes = 0;
    covered |= records[i].bytes;
  }
}

}  // namespace

void History::forget(ByteMask bytes) {
  settled &= ~bytes;
  for (AccessRecords* records : {&writes, &reads}) {
    if (records->empty()) continue;
    for (AccessRecord& record : *records) record.bytes &= ~bytes;
    drop_empty(*records);
  }
}

void History::settle(const std::vector<bool>& isolated) {
  settled = 0;
  for (AccessRecord& read : reads) {
    if (read.is_strong()) continue;
    read.bytes &= ~settled;
    if (isolated[read.block]) settled |= read.bytes;
  }
}

void History::make_room(AccessRecords& records, const Forgetting& forgetting) {
  if (&records == &reads) {
    settle(forgetting.isolated);
  } else {
    clear_observed(records);
  }
  drop_empty(records);
  const auto is_crowded = [&] { return 2 * records.size() > records.capacity(); };
  if (is_crowded() && records.size() > 8) {
    clear_repeats(records);
    drop_empty(records);
  }
  if (records.size() > forgetting.most_records) {
    clear_surplus(records, forgetting.most_records);
    drop_empty(records);
  }
  if (is_crowded()) records.reserve(std::max<std::size_t>(4, 2 * records.size()));
}

}  // namespace ptxemu::sanitizer

// How much memory the host can still give.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ptxemu::support {

// The least of what is free with swap, what the process's control groups allow, and what `ulimit -v` leaves.
// `root` is the folder that holds proc/ and sys/.
std::uint64_t available_host_memory(const std::string& root = {});

// Linux overcommits memory, and kills the process that then touches it. So a job calls this before a large allocation.
// Throws Error, whose message begins with `what`: "reading 'a.npy'".
void require_host_memory(std::uint64_t bytes, std::string_view what);

}  // namespace ptxemu::support

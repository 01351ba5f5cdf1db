// A profile as a file. Bytes that are not UTF-8 become U+FFFD in JSON and in the page.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "traces/profile/profile.h"

namespace ptxemu::traces {

nlohmann::ordered_json json_of(const Profile& profile);

std::string to_json(const Profile& profile);
// A row for each line of PTX, with the columns that JSON gives it.
std::string to_csv(const Profile& profile);
// One HTML page that needs no other file.
std::string to_page(const Profile& profile);

}  // namespace ptxemu::traces

// JSON for the types that several jobs' results share. docs/formats.md lists the keys.
//
// Each job declares `json_of` for its own result. Include this file only from .cpp files: the JSON library is slow to
// compile.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "isa/debug/source_line.h"
#include "isa/types.h"
#include "sanitizer/core/finding.h"
#include "support/diagnostic.h"
#include "verify/coverage.h"
#include "verify/explanation.h"
#include "workload/device.h"
#include "workload/outcome.h"
#include "workload/ptxas.h"

namespace ptxemu::jobs {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
Json list_of(const std::vector<T>& items, Json (*item_json)(const T&)) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(item_json(item));
  return list;
}

// These give null for line or column 0, and for an empty text.
Json known(std::uint32_t position);
Json known(const std::string& text);

Json json_of(isa::Dim3 extent);
Json json_of(const std::optional<isa::SourceLine>& source);
Json json_of(const support::Diagnostic& diagnostic);
Json json_of(const support::Warnings& warnings);
Json json_of(const std::vector<sanitizer::Finding>& findings);
Json json_of(const workload::Failure& failure);
Json json_of(const workload::Execution& execution);
Json json_of(const workload::PtxasFigures& ptxas);
Json json_of(const verify::CoverageReport& coverage);
Json json_of(const std::optional<verify::Explanation>& explanation);

// Indented, without a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Json& json);

}  // namespace ptxemu::jobs

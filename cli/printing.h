// Which part of a report goes to which stream.
#pragma once

#include <cstdint>

#include "cli/report.h"
#include "cli/terminal/terminal.h"
#include "support/diagnostic.h"

namespace ptxemu::cli {

enum class ReportFormat : std::uint8_t { text, json };

void print_report(const Report& report, const support::Warnings& warnings, ReportFormat format, Stream out, Stream err);

}  // namespace ptxemu::cli

#include "cli/junit_report.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <map>
#include <sstream>

#include "cli/findings_text.h"
#include "cli/json_report.h"
#include "cli/verdict_text.h"
#include "isa/mangled_names.h"
#include "jobs/verify_auto.h"
#include "jobs/verify_folder.h"
#include "support/diagnostic.h"
#include "verify/inputs/search.h"
#include "workload/outcome.h"

namespace ptxemu::cli {
namespace {

using workload::Status;
using Xml = boost::property_tree::ptree;

enum class TestResult : std::uint8_t { passed, failure, error, skipped };

struct TestCase {
  std::string name;
  TestResult result = TestResult::passed;
  support::Diagnostic why;
  std::string details;
};

// By file.
using Suites = std::map<std::string, std::vector<TestCase>>;

// No kernel can have these names.
constexpr const char* whole_file = "whole file";
constexpr const char* whole_folder = "whole folder";

TestResult result_for(Status status) {
  switch (status) {
    case Status::ok: return TestResult::passed;
    case Status::mismatch: return TestResult::failure;
    case Status::inconclusive: return TestResult::skipped;
    case Status::error:
    case Status::fault: break;
  }
  return TestResult::error;
}

TestCase case_of(std::string name, const std::optional<workload::Failure>& failure, std::string details) {
  if (!failure) return {.name = std::move(name)};
  return {std::move(name), result_for(failure->status), failure->diagnostic, std::move(details)};
}

std::string rendered(const std::optional<workload::Failure>& failure) {
  return failure ? support::render(failure->diagnostic, workload::name_of(failure->status)) : "";
}

void add_module(Suites& suites, const jobs::AutoResult& module) {
  std::vector<TestCase>& cases = suites[module.file];
  if (module.kernels.empty()) cases.push_back(case_of(whole_file, module.failure, rendered(module.failure)));
  for (const verify::KernelVerdict& kernel : module.kernels) {
    cases.push_back(case_of(kernel.kernel, kernel.failure, describe_kernel(kernel)));
  }
}

// CI servers do not flag a skipped test, so whatever the rewrite lacks must count as a failure.
void add_unpaired(Suites& suites, const std::vector<jobs::Unpaired>& unpaired) {
  for (const auto& [only_in, file, kernel] : unpaired) {
    std::vector<TestCase>& cases = suites[file];
    const std::string name = kernel.value_or(whole_file);
    const auto found = std::ranges::find(cases, name, &TestCase::name);
    if (found != cases.end()) {
      if (found->result == TestResult::skipped) found->result = TestResult::failure;
    } else if (only_in == jobs::Side::after) {
      cases.push_back({name, TestResult::skipped, {support::ErrorKind::inconclusive, "only the rewrite has it"}});
    }
  }
}

bool are_all_skipped(const Suites& suites) {
  const auto is_skipped = [](const TestCase& test) { return test.result == TestResult::skipped; };
  return std::ranges::all_of(suites, [&](const auto& suite) { return std::ranges::all_of(suite.second, is_skipped); });
}

Suites suites_of(const Report& report, const std::string& input) {
  Suites suites;
  if (const auto* folder = std::get_if<jobs::FolderResult>(&report.result)) {
    for (const jobs::AutoResult& module : folder->modules) add_module(suites, module);
    add_unpaired(suites, folder->unpaired);
    if (are_all_skipped(suites)) {
      suites[input] = {
          {whole_folder, TestResult::error, {support::ErrorKind::inconclusive, "no kernel could be judged"}}};
    }
  } else if (const auto* module = std::get_if<jobs::AutoResult>(&report.result)) {
    add_module(suites, *module);
    add_unpaired(suites, module->unpaired);
  } else {
    const std::string details = report.text + rendered(report.failure) + describe_findings(report);
    suites[input] = {case_of(whole_file, report.failure, details)};
  }
  return suites;
}

// CI servers tell tests apart by name, so overloads keep their mangled ones.
void use_plain_names(std::vector<TestCase>& cases) {
  std::map<std::string, std::vector<TestCase*>> by_plain_name;
  for (TestCase& each : cases) by_plain_name[isa::plain_name(each.name)].push_back(&each);
  for (const auto& [name, bearers] : by_plain_name) {
    if (bearers.size() == 1) bearers.front()->name = name;
  }
}

Xml xml_of(const TestCase& test, const std::string& file) {
  Xml xml;
  xml.put("<xmlattr>.classname", file);
  xml.put("<xmlattr>.name", test.name);
  if (test.result == TestResult::passed) return xml;
  const char* tag = test.result == TestResult::failure ? "failure"
                    : test.result == TestResult::error ? "error"
                                                       : "skipped";
  Xml& element = xml.add(tag, test.details);
  element.put("<xmlattr>.type", std::string(support::name_of(test.why.kind)));
  element.put("<xmlattr>.message", test.why.message);
  return xml;
}

void add_counts(Xml& xml, const std::vector<TestCase>& cases) {
  const auto add = [&](const std::string& attribute, std::size_t count) {
    const std::string path = "<xmlattr>." + attribute;
    xml.put(path, xml.get(path, std::size_t{0}) + count);
  };
  add("tests", cases.size());
  add("failures", std::ranges::count(cases, TestResult::failure, &TestCase::result));
  add("errors", std::ranges::count(cases, TestResult::error, &TestCase::result));
  add("skipped", std::ranges::count(cases, TestResult::skipped, &TestCase::result));
}

// XML 1.0 cannot hold control characters or noncharacters, even as character references.
std::string without_forbidden_characters(const std::string& text) {
  constexpr std::string_view replacement = "\uFFFD";
  std::string kept;
  for (const char c : as_utf8(text)) {
    const bool is_control = static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
    kept += is_control ? replacement : std::string_view(&c, 1);
  }
  for (const char* noncharacter : {"\uFFFE", "\uFFFF"}) boost::replace_all(kept, noncharacter, replacement);
  return kept;
}

}  // namespace

std::string to_junit(const Report& report, const std::string& input) {
  Xml document;
  Xml& root = document.add("testsuites", "");
  root.put("<xmlattr>.name", "ptxemu verify");
  for (auto& [file, cases] : suites_of(report, input)) {
    use_plain_names(cases);
    add_counts(root, cases);
    Xml& suite = root.add("testsuite", "");
    suite.put("<xmlattr>.name", file);
    add_counts(suite, cases);
    for (const TestCase& test : cases) suite.add_child("testcase", xml_of(test, file));
  }
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return without_forbidden_characters(std::move(text).str());
}

}  // namespace ptxemu::cli

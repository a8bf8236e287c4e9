// The JUnit files that the runner behind `cordon exec` expects the test to write.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace cordon {

// Bazel's XML_OUTPUT_FILE, and the file of --gtest_output, which Meson reads. Removes what an earlier run left there.
std::vector<std::string> xml_files_wanted(std::span<const std::string> arguments);

// Keeps the program's own report if that tells the whole story, and otherwise writes cordon's. Throws if it cannot.
void complete_xml_report(const std::string& file, const RunResult& run, std::size_t processes);

}  // namespace cordon

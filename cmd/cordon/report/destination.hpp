// Where a report goes: a file that is replaced atomically, or a stream that is written straight.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "isolation/descriptor.hpp"
#include "report/output.hpp"

namespace cordon {

class Destination {
 public:
  // Throws UsageError when the report could not be written, or would replace a file that is no report.
  // An existing file is left as it is. A missing folder is created.
  Destination(std::string_view option, const std::string& path);

  // The option and its path, for messages.
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] bool is_standard_output() const { return standard_output_; }
  [[nodiscard]] bool collides_with(const Destination& other) const;

  // Puts what `write` produces in place of the old report, and returns a descriptor for adding more.
  // Call it once. Throws std::system_error, leaving the old report.
  Descriptor replace(const std::function<void(Output&)>& write);

 private:
  void prepare(const std::string& path);
  void adopt(int stream);

  std::string label_;
  std::string identity_;  // equal for two names of one place; empty for /dev/null, which can be shared
  bool standard_output_ = false;
  Descriptor stream_;           // a device or pipe, or else
  std::filesystem::path file_;  // a regular file, with no symbolic link in its path
};

}  // namespace cordon

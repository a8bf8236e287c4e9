// The files that a program is made of, and the ids that tell their builds apart.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "isolation/environment.hpp"
#include "model/entry.hpp"
#include "model/result.hpp"
#include "protocol/messages.hpp"

namespace cordon {

// Reads each file once.
class Builds {
 public:
  // By path: the program, what it is told to run if it is a tool, its wrapper, stage commands and companions, and the
  // libraries that those find outside the system's folders. A file that cannot be read has an empty build.
  std::map<std::string, std::string> of(const Program& program);
  // Of those, the ones that are not the system's, which may differ from node to node.
  std::vector<ExpectedBuild> to_expect(const Program& program);
  // The build of that file alone.
  std::string of_file(const std::string& path);
  void forget() { files_.clear(); }

 private:
  struct File {
    std::string build;
    std::uintmax_t size = 0;
    std::vector<std::string> libraries;
    std::string library_path;
    bool is_script = false;
  };

  const File& file_at(const std::string& path);
  [[nodiscard]] std::string find(const Program& program, const std::string& word) const;
  void add(const std::string& path, const std::string& library_path, std::map<std::string, std::string>& builds);

  Environment environment_ = Environment::of_this_process();
  std::map<std::string, File> files_;
};

// The same wherever the same files lie. A suite with no file of its own here is left out.
std::vector<SuiteBuild> builds_of_suites(std::span<const Entry> entries);
// Empties the builds that have changed, among the entries whose programs an earlier entry may have made.
void clear_builds_made_by_run(std::vector<SuiteBuild>& builds, std::span<const Entry> entries);

}  // namespace cordon

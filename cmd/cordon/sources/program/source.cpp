// A single program as a source of tests.
#include "sources/programs.hpp"
#include "sources/test_source.hpp"

namespace cordon {
namespace {

namespace fs = std::filesystem;

class ProgramSource : public TestSource {
 public:
  using TestSource::TestSource;

  SourceContents load() override {
    Entry entry = entry_for_program(path, fs::current_path());
    entry.program.directory = fs::current_path();
    return {.entries = {std::move(entry)}};
  }
  [[nodiscard]] fs::path home() const override { return {}; }
};

std::shared_ptr<TestSource> open_program(const fs::path& path, const SourceOptions& options) {
  if (std::error_code unreadable; is_directory(path, unreadable)) return nullptr;
  return std::make_shared<ProgramSource>(program_source, path, options);
}

}  // namespace

const SourceKind program_source{.open = open_program};

}  // namespace cordon

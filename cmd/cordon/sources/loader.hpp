// Loads the sources that the command line names, and joins their entries. Runs no test.
#pragma once

#include "sources/test_source.hpp"

namespace cordon {

struct LoadedSource {
  std::shared_ptr<TestSource> source;
  // Where its entries are among those of all the sources.
  std::size_t first_entry = 0;
  std::size_t entry_count = 0;
};

struct LoadedSources {
  std::vector<LoadedSource> sources;
  SourceContents contents;     // of them all
  std::filesystem::path home;  // the folder in which the history is kept by default
};

// All throw UsageError.
LoadedSources load_sources(std::span<const std::string> paths, const SourceOptions& options);
// TestSource::source_folder for each, without building or loading anything.
std::vector<std::filesystem::path> source_folders(std::span<const std::string> paths, const SourceOptions& options);
// The path to use when the command line gives none.
std::string default_source_path();

}  // namespace cordon

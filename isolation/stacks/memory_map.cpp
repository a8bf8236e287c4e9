#include "memory_map.hpp"

#include <fmt/format.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <optional>
#include <sstream>

#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

// "begin-end rwxp offset device inode   path"
std::optional<Mapping> mapping_in(const std::string& line) {
  constexpr std::string_view deleted_mark = " (deleted)";
  Mapping mapping;
  std::array<char, 5> access{};
  int id_start = 0;
  int path_start = 0;
  if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %n%*s %*s %n", &mapping.begin, &mapping.end,
                  access.data(), &mapping.file_offset, &id_start, &path_start) != 4 ||
      path_start == 0) {
    return std::nullopt;
  }
  mapping.is_readable = access[0] == 'r';
  mapping.is_writable = access[1] == 'w';
  mapping.is_code = access[2] == 'x';
  mapping.is_shared = access[3] == 's';
  mapping.file_id = trimmed(std::string_view(line.data() + id_start, line.data() + path_start));
  mapping.path = line.substr(static_cast<std::size_t>(path_start));
  mapping.deleted = mapping.path.ends_with(deleted_mark);
  if (mapping.deleted) mapping.path.resize(mapping.path.size() - deleted_mark.size());
  return mapping;
}

void add_usage(const std::string& line, Mapping& mapping) {
  if (line.starts_with("Anonymous:") || line.starts_with("Swap:")) mapping.has_own_pages |= !line.ends_with(" 0 kB");
  // MADV_DONTDUMP, as on a sanitizer's shadow; and a device's memory, which reading may disturb.
  if (line.starts_with("VmFlags:")) mapping.is_kept_out_of_cores = holds(line, " dd") || holds(line, " io");
}

}  // namespace

std::vector<Mapping> mappings_of(pid_t thread, MapDetail detail) {
  const char* const file = detail == MapDetail::usage ? "smaps" : "maps";
  std::istringstream lines(read_file(fmt::format("/proc/{}/{}", thread, file)).value_or(""));
  std::vector<Mapping> mappings;
  for (std::string line; std::getline(lines, line);) {
    if (auto mapping = mapping_in(line)) {
      mappings.push_back(std::move(*mapping));
    } else if (!mappings.empty()) {
      add_usage(line, mappings.back());
    }
  }
  return mappings;
}

}  // namespace cordon

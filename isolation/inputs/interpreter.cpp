#include "isolation/inputs/interpreter.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "isolation/descriptor.hpp"
#include "isolation/text.hpp"

namespace cordon {
namespace {

#ifdef __x86_64__
constexpr Elf64_Half own_machine = EM_X86_64;
#else
constexpr Elf64_Half own_machine = EM_AARCH64;
#endif

// What lies past the end of the file is zero.
template <typename T>
T value_at(const Descriptor& file, std::uint64_t offset) {
  T value{};
  [[maybe_unused]] const ssize_t size = pread(file.get(), &value, sizeof value, static_cast<off_t>(offset));
  return value;
}

std::string text_at(const Descriptor& file, std::uint64_t offset) {
  auto text = value_at<std::array<char, PATH_MAX>>(file, offset);
  text.back() = '\0';
  return text.data();
}

}  // namespace

// libelf is not safe beside the thread that reads stacks with it.
std::optional<std::string> interpreter_of(const std::string& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  const std::string start = text_at(file, 0);
  if (std::string_view line = start; consume_prefix(line, "#!")) {
    line = trimmed(line, " \t");
    return std::string(line.substr(0, line.find_first_of(" \t\n")));
  }
  if (!start.starts_with(ELFMAG)) return "";
  const auto header = value_at<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_machine) return std::nullopt;
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = value_at<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_INTERP) return text_at(file, segment.p_offset);
  }
  return "";
}

}  // namespace cordon

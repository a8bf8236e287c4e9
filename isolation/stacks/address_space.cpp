#include "address_space.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "isolation/descriptor.hpp"

namespace cordon {
namespace {

constexpr std::size_t most_unused_modules = 32;

std::vector<CodeMapping> code_among(std::vector<Mapping> all, pid_t thread) {
  std::error_code gone;
  const std::string program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", thread), gone);
  std::vector<CodeMapping> mappings;
  for (Mapping& mapping : all) {
    const bool is_program = (mapping.deleted ? mapping.path + " (deleted)" : mapping.path) == program;
    if (mapping.is_code) mappings.push_back({std::move(mapping), is_program});
  }
  return mappings;
}

// The paths that may lead to a mapped file, best first.
std::vector<std::string> routes_to(pid_t thread, const CodeMapping& mapping) {
  // Opening an entry of map_files takes a capability.
  std::vector<std::string> routes{fmt::format("/proc/{}/map_files/{:x}-{:x}", thread, mapping.begin, mapping.end)};
  if (mapping.is_program) routes.insert(routes.begin(), fmt::format("/proc/{}/exe", thread));
  if (!mapping.deleted) {
    routes.push_back(fmt::format("/proc/{}/root{}", thread, mapping.path));
    routes.push_back(mapping.path);
  }
  return routes;
}

}  // namespace

const CodeMapping* AddressSpace::code_at(Address address) const {
  const auto found = std::ranges::partition_point(code, [&](const CodeMapping& each) { return each.end <= address; });
  return found != code.end() && found->begin <= address ? &*found : nullptr;
}

std::vector<Frame> AddressSpace::frames_at(Address address) const {
  const CodeMapping* mapping = code_at(address);
  if (mapping == nullptr || mapping->path.empty()) return {Frame{.offset = address}};
  if (mapping->module) return mapping->module->frames_at(address - mapping->bias);
  return {Frame{.module = mapping->path, .offset = address - mapping->begin + mapping->file_offset}};
}

AddressSpace ModuleCache::address_space_of(pid_t thread, std::vector<Mapping> mappings) {
  AddressSpace space{code_among(std::move(mappings), thread)};
  for (CodeMapping& mapping : space.code) {
    std::shared_ptr<Module> module;
    if (mapping.has_file()) module = file_module(mapping.file_id, mapping.path, routes_to(thread, mapping));
    if (mapping.path == "[vdso]") module = vdso_module(thread, mapping);
    if (!module) continue;
    if (const auto address = module->file().code_address(mapping.file_offset, mapping.end - mapping.begin)) {
      mapping.module = std::move(module);
      mapping.bias = mapping.begin - *address;
    }
  }
  drop_unused();
  return space;
}

std::shared_ptr<Module> ModuleCache::module_at(const std::string& path) { return file_module("", path, {path}); }

std::shared_ptr<Module> ModuleCache::file_module(const std::string& file_id, const std::string& path,
                                                 const std::vector<std::string>& routes) {
  // A cached module keeps its file mapped, so no other file can get that inode; but it can be overwritten in place.
  const std::string key = fmt::format("{} {}", file_id, path);
  std::shared_ptr<Module>& cached = modules_[key];
  for (const std::string& route : routes) {
    struct stat status {};
    if (stat(route.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    std::string identity =
        fmt::format("{} {} {}.{}", key, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    if (cached && cached->identity() == identity) break;
    cached.reset();
    if (auto file = ElfFile::open(route)) {
      cached = std::make_shared<Module>(path, std::move(identity), std::move(*file), debug_servers_);
      break;
    }
  }
  return cached;
}

std::shared_ptr<Module> ModuleCache::vdso_module(pid_t thread, const CodeMapping& mapping) {
  std::shared_ptr<Module>& cached = modules_[mapping.path];
  if (cached) return cached;
  const Descriptor copy = make_memory_file("vdso");
  if (!write_all(copy.get(), ProcessMemory(thread).read_range(mapping.begin, mapping.end))) return nullptr;
  if (auto file = ElfFile::open(copy))
    cached = std::make_shared<Module>(mapping.path, mapping.path, std::move(*file), debug_servers_);
  return cached;
}

void ModuleCache::drop_unused() {
  const auto unused = [](const auto& entry) { return entry.second.use_count() <= 1; };
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const auto& entry : modules_) {
    if (!unused(entry)) continue;
    ++count;
    bytes += entry.second ? entry.second->loaded_size() : 0;
  }
  if (count > most_unused_modules || bytes > most_bytes_) std::erase_if(modules_, unused);
}

}  // namespace cordon

#include "lock_names.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include "library_types.hpp"
#include "protocol/short_names.hpp"

namespace cordon {
namespace {

constexpr int most_pointers_to_lock = 3;
constexpr int most_objects_searched = 5000;

// An expression for an object.
struct Path {
  std::string text;
  bool needs_star = false;       // the text is that of a pointer to the object
  int pointers = 0;              // how many were followed
  std::uint64_t owner_size = 0;  // of the variable or pointee in which the object lies

  [[nodiscard]] std::string whole() const { return needs_star ? "*" + text : text; }
  [[nodiscard]] Path with_member(const std::string& name) const {
    return name.empty() ? *this : Path{text + (needs_star ? "->" : ".") + name, false, pointers, owner_size};
  }
  [[nodiscard]] Path with_index(std::uint64_t index) const {
    return {needs_star ? fmt::format("(*{})[{}]", text, index) : fmt::format("{}[{}]", text, index), false, pointers,
            owner_size};
  }
};

// Prefers the path through the largest object around the lock, which says more than a guard's pointer to it.
class LockSearch {
 public:
  LockSearch(Address lock, const MemoryView& memory) : lock_(lock), memory_(memory) {}

  void search_variable(const std::string& name, const Object& object) {
    objects_left_ = most_objects_searched;
    search({name, false, 0, object.type->size}, object);
  }

  [[nodiscard]] std::string result() const { return best_ ? best_->whole() : ""; }

 private:
  void found(const Path& path) {
    if (!best_ || std::pair(path.owner_size, -path.pointers) > std::pair(best_->owner_size, -best_->pointers))
      best_ = path;
  }

  void search(const Path& path, const Object& object) {
    const Type& type = *object.type;
    const bool is_here = !object.pieces && object.address == lock_;
    if (--objects_left_ < 0) return;
    if (is_library_class(type)) {
      const LibraryView view = view_of_library_class(object, memory_);
      if (const auto* const held = std::get_if<Object>(&view)) return search(path, *held);
      if (const auto* const elements = std::get_if<Elements>(&view)) return search_elements(path, *elements);
      if (is_here) found(path);
    } else if (is_here && type.kind == Type::Kind::union_record) {
      found(path);  // pthread_mutex_t is a union
    } else if (type.kind == Type::Kind::record) {
      for (const Type::Member& member : type.members) search(path.with_member(member.name), object.part(member));
    } else if (type.kind == Type::Kind::array) {
      search_elements(path, {object.part(type.target(), 0), type.count});
    } else if (type.kind == Type::Kind::pointer || type.kind == Type::Kind::reference) {
      const Address address = object.number(memory_).value_or(0);
      if (address == 0 || path.pointers == most_pointers_to_lock) return;
      search({path.whole(), type.kind == Type::Kind::pointer, path.pointers + 1, type.target().size},
             {&type.target(), address});
    }
  }

  void search_elements(Path path, const Elements& elements) {
    const Type* const type = elements.first.type;
    if (type == nullptr || type->size == 0) return;
    const std::uint64_t index = (lock_ - elements.first.address) / type->size;
    path.owner_size = std::max(path.owner_size, elements.count * type->size);
    if (index < elements.count) search(path.with_index(index), elements.first.part(*type, index * type->size));
  }

  Address lock_;
  const MemoryView& memory_;
  int objects_left_ = 0;
  std::optional<Path> best_;
};

}  // namespace

std::string name_of_lock(Address lock, std::span<const LocatedVariable> variables, const AddressSpace& space,
                         const MemoryView& memory) {
  LockSearch search(lock, memory);
  std::string by_symbol;
  for (const CodeMapping& code : space.code) {
    const auto symbol = code.module && lock >= code.bias ? code.module->variable_at(lock - code.bias) : std::nullopt;
    if (!symbol) continue;
    by_symbol = short_name(symbol->name);
    if (symbol->size <= sizeof(pthread_rwlock_t)) return by_symbol;
    VariableTable* const table = code.module->variable_table();
    if (const auto global = table != nullptr ? table->global_at(symbol->address) : std::nullopt) {
      search.search_variable(by_symbol, {global->type, symbol->address + code.bias});
    }
    by_symbol = fmt::format("the lock at byte {} of {}", lock - code.bias - symbol->address, by_symbol);
  }
  for (const auto& [declared, object] : variables) search.search_variable(declared->name, object);
  return search.result().empty() ? by_symbol : search.result();
}

}  // namespace cordon

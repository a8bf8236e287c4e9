#include "node_containers.hpp"

#include <algorithm>

#include "library_types.hpp"

namespace cordon {
namespace {

// The allocator is the last template argument. GCC may give its own argument only to its base class.
const Type* element_type_of(const Type& container) {
  const auto arguments_of = [](const Type& type) {
    return type.template_types ? type.template_types() : std::vector<const Type*>();
  };
  const std::vector<const Type*> arguments = arguments_of(container);
  if (arguments.empty()) return nullptr;
  if (!container.base_name.ends_with("map")) return arguments.front();
  const Type& allocator = *arguments.back();
  std::vector<const Type*> inner = arguments_of(allocator);
  if (inner.empty() && !allocator.members.empty()) inner = arguments_of(*allocator.members.front().type);
  return inner.empty() ? nullptr : inner.front();
}

std::uint64_t alignment_of(const Type& type) {
  if (type.kind == Type::Kind::array) return alignment_of(type.target());
  if (type.kind != Type::Kind::record && type.kind != Type::Kind::union_record)
    return std::max<std::uint64_t>(type.size, 1);
  std::uint64_t alignment = type.is_trivial ? 1 : sizeof(Address);
  for (const Type::Member& member : type.members) alignment = std::max(alignment, alignment_of(*member.type));
  return alignment;
}

// Offsets within nodes are those that each library's ABI fixes.
class NodeWalk {
 public:
  NodeWalk(const Object& container, const Type& element, std::uint64_t count, const MemoryView& memory)
      : container_(container), element_(element), count_(count), memory_(memory) {}

  std::vector<Object> walk() && {
    if (const auto root = find_member(container_, {"_M_parent"})) {
      add_tree(word(*root), 16, 32, 0);
    } else if (const auto tree = find_member(container_, {"__tree_"})) {
      add_tree(word(*tree, 8), 0, 25, 0);
    } else if (const auto first = find_member(container_, {"_M_nxt", "_M_next"})) {
      add_chain(word(*first), 0, container_.type->base_name == "list" ? 16 : 8);
    } else if (const auto table = find_member(container_, {"__table_"})) {
      add_chain(word(*table, 16), 0, 16);
    } else if (const auto next = find_member(container_, {"__next_"})) {
      const bool is_double = container_.type->base_name == "list";
      add_chain(word(*next), is_double ? 8 : 0, is_double ? 16 : 8);
    } else if (const auto start = find_member(container_, {"_M_start"}); start && find_member(*start, {"_M_cur"})) {
      add_blocks(*start);
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] Address word(const Object& object, std::uint64_t offset = 0) const {
    return object.number(memory_, offset, sizeof(Address)).value_or(0);
  }
  [[nodiscard]] Address word_at(Address address) const { return word({nullptr, address}); }

  void add(Address node, std::uint64_t links_size) {
    const std::uint64_t alignment = alignment_of(element_);
    if (found_.size() < count_)
      found_.push_back({&element_, node + (links_size + alignment - 1) / alignment * alignment});
  }

  // The right child's pointer follows the left one's.
  void add_tree(Address node, std::uint64_t left, std::uint64_t links_size, int depth) {
    constexpr int deepest_tree = 64;
    if (node == 0 || depth > deepest_tree || found_.size() == count_) return;
    add_tree(word_at(node + left), left, links_size, depth + 1);
    add(node, links_size);
    add_tree(word_at(node + left + sizeof(Address)), left, links_size, depth + 1);
  }

  void add_chain(Address node, std::uint64_t next, std::uint64_t links_size) {
    for (; node != 0 && found_.size() < count_; node = word_at(node + next)) add(node, links_size);
  }

  // An iterator of libstdc++'s deque holds its element, the two ends of its block, and that block's place in a table.
  void add_blocks(const Object& start) {
    const std::uint64_t block_size = word(start, 16) - word(start, 8);
    Address place = word(start, 24);
    for (Address element = word(start); found_.size() < count_; element += element_.size) {
      if (element == word_at(place) + block_size) element = word_at(place += sizeof(Address));
      add(element, 0);
    }
  }

  const Object& container_;
  const Type& element_;
  std::uint64_t count_;
  const MemoryView& memory_;
  std::vector<Object> found_;
};

}  // namespace

std::vector<Object> elements_in_nodes(const Object& container, std::uint64_t count, const MemoryView& memory) {
  const Type* const element = container.type->base_name == "vector" ? nullptr : element_type_of(*container.type);
  return element != nullptr ? NodeWalk(container, *element, count, memory).walk() : std::vector<Object>();
}

}  // namespace cordon

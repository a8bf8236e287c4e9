// Saves a forked doctest child from freeing every case at exit, by overwriting libstdc++'s std::set with an empty one.
// docs/performance.md has what that gains, and the safeguards.
#include <link.h>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

// As libstdc++ lays them out.
struct Node {
  std::int32_t colour;
  Node* parent;
  Node* left;
  Node* right;
};

struct Set {
  char comparison;
  Node header;  // red; its parent is the root
  std::size_t size;
};

bool could_point(const Node* node) {
  const auto address = reinterpret_cast<std::uintptr_t>(node);
  return address > 0x10000 && address % alignof(Node) == 0;
}

// A set of another library, or of libstdc++'s debug mode, fails this check before any pointer in it is followed.
bool has_known_layout(const Set& set) {
  const Node& header = set.header;
  return header.colour == 0 && could_point(header.parent) && could_point(header.left) && could_point(header.right) &&
         header.parent->parent == &header;
}

}  // namespace

void abandon_registry() {
  // With no report so far, the cases may yet run at exit.
  if (shared->settings.registry == 0 || shared->state.written == 0) return;
  Set& set = *reinterpret_cast<Set*>(_r_debug.r_map->l_addr + shared->settings.registry);
  if (has_known_layout(set)) set = {.header = {.left = &set.header, .right = &set.header}};
}

}  // namespace cordon::preload

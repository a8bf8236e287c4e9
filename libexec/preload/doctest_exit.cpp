// Spares a fork the freeing of a framework's set of cases.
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

// Another library's set, or that of the debug mode, fails before anything is read through it.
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

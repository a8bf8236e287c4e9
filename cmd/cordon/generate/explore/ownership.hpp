// Follows who owns each handle of a sequence, so that no call misuses one. In doubt, a handle is not used again.
#pragma once

#include <map>
#include <span>

#include "generate/explore/sequence.hpp"

namespace cordon::exploring {

// A handle has the id of the step that made it.
class Ownership {
 public:
  struct Choice {
    std::size_t id = 0;
    const Shape* shape = nullptr;
  };

  explicit Ownership(const Api& api) : api_(api) {}

  // The handles that may be this argument, after those that the call has already.
  [[nodiscard]] std::vector<std::size_t> candidates(const Operation& operation, const Shape& shape,
                                                    std::span<const Choice> earlier) const;
  [[nodiscard]] bool is_alive(std::size_t id) const { return handles_.at(id).is_alive; }
  // The first handle from which this one descends.
  [[nodiscard]] std::size_t origin_of(std::size_t id) const;
  void record_call(std::size_t id, const Operation& operation, std::span<const Choice> choices);
  // False if one object may outlive another to which it points.
  [[nodiscard]] bool may_destroy_objects() const { return may_destroy_objects_; }

 private:
  enum class Role : std::uint8_t {
    root,       // the caller's own
    dependent,  // the caller's own, but made by another handle
    member,     // a part of its parent
    neighbour   // it belongs to something else
  };
  struct Handle {
    Product product;
    Role role = Role::root;
    std::size_t family = 0;  // handles that may point to each other
    std::optional<std::size_t> parent;
    bool is_alive = true;
    bool was_given = false;
  };

  [[nodiscard]] bool descends_from(std::size_t id, std::size_t ancestor) const;
  [[nodiscard]] bool allows(std::size_t id, const Operation& operation, const Shape& shape,
                            std::span<const Choice> earlier) const;
  void retire_after(const Operation& operation, std::span<const Choice> choices);

  const Api& api_;
  std::map<std::size_t, Handle> handles_;
  bool may_destroy_objects_ = true;
};

// Whether each of its handles is one that Ownership would offer.
bool follows_rules(const Api& api, const Sequence& sequence);

}  // namespace cordon::exploring

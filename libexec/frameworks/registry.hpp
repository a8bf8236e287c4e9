// A framework's lists of cases in the memory of one fork server, which forks at the case. They are found by their
// layout and checked by their contents, so an unknown version falls back to a slower route instead of going wrong.
#pragma once

#include <initializer_list>
#include <string_view>

#include "frameworks/server_memory.hpp"
#include "preload/journal.hpp"
#include "protocol/messages.hpp"

namespace cordon {

class Registry {
 public:
  virtual ~Registry() = default;

  [[nodiscard]] virtual journal::ForkPoint fork_point() const { return journal::ForkPoint::at_landmark; }
  // Names the landmarks for the preload. False if the program lacks a symbol that is needed.
  virtual bool prepare(const ProgramImage& image, journal::CaseFork& plan) = 0;
  // How often the framework itself reads the process id before the fork point. It does not keep it.
  [[nodiscard]] virtual int reads_of_process_id() const { return 0; }
  // The server is at its fork point, and its command line selects `first`. On failure, returns words that complete
  // "its start-up ...".
  virtual std::string_view read(ServerMemory& memory, const CaseId& first, journal::Journal& journal) = 0;
  // Plans the next child's case. False when the lists do not identify it for certain.
  virtual bool choose(const CaseId& id, Edits& edits) = 0;

 protected:
  using Role = journal::Landmark::Role;
  using Span = journal::Edit::Span;

  static constexpr std::string_view unknown_layout = "leaves its framework's cases in an unknown form";
  static constexpr std::string_view changes_selection = "changes which cases are selected";

  struct NamedLandmark {
    Role role;
    std::string_view symbol;
  };

  // They keep this order. Unless the framework is in a library, the program must have those that mark a fork.
  static bool name_landmarks(std::initializer_list<NamedLandmark> landmarks, const ProgramImage& image,
                             bool is_in_program, journal::CaseFork& plan) {
    bool has_all = true;
    auto* place = plan.landmarks.data();
    for (const auto& [role, symbol] : landmarks) {
      place->role = role;
      symbol.copy(place++->symbol.data(), sizeof place->symbol - 1);
      if (is_in_program && journal::is_needed(role)) has_all &= image.address_of(symbol).has_value();
    }
    return has_all;
  }
};

}  // namespace cordon

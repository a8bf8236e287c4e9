// Takes part in make's jobserver, so that tests and the rest of a build share one count of jobs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "isolation/descriptor.hpp"

namespace cordon {

class Jobserver {
 public:
  // Call it before opening any file: MAKEFLAGS may name descriptors that make has closed.
  static std::optional<Jobserver> join(std::string_view makeflags);

  Jobserver(Jobserver&& other) noexcept = default;
  ~Jobserver() { keep_tokens_for(0); }

  // The first job needs no token. Never waits.
  bool may_start_beside(std::size_t running);
  void keep_tokens_for(std::size_t running);
  // Readable when a token may be free.
  [[nodiscard]] int descriptor() const { return pipe_.get(); }

 private:
  explicit Jobserver(Descriptor pipe) : pipe_(std::move(pipe)) {}

  Descriptor pipe_;
  std::string tokens_;
};

}  // namespace cordon

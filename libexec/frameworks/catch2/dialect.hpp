// What listing learns about a Catch2 program, and what every start of it needs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "frameworks/catch2/arguments.hpp"
#include "frameworks/catch2/names.hpp"

namespace cordon::catch2 {

struct Dialect {
  Version version = Version::two;
  SpecWords spec_words = SpecWords::all;

  [[nodiscard]] std::string text() const {
    return (version == Version::two ? "2/" : "3/") + std::to_string(static_cast<int>(spec_words));
  }

  // Nothing for a program that runs as a plain one.
  static std::optional<Dialect> parse(std::string_view text) {
    for (const Version version : {Version::two, Version::three}) {
      for (const SpecWords words : {SpecWords::none, SpecWords::not_after_unknown_options, SpecWords::all}) {
        if (const Dialect dialect{version, words}; dialect.text() == text) return dialect;
      }
    }
    return std::nullopt;
  }
};

// Catch2 3 lets these override its command line.
inline Words without_bazel() {
  return {"BAZEL_TEST",        "TESTBRIDGE_TEST_ONLY",   "XML_OUTPUT_FILE",         "TEST_SHARD_INDEX",
          "TEST_TOTAL_SHARDS", "TEST_SHARD_STATUS_FILE", "TEST_PREMATURE_EXIT_FILE"};
}

inline Words without_colour(Version version) {
  return version == Version::two ? Words{"--use-colour", "no"} : Words{"--colour-mode", "none"};
}

}  // namespace cordon::catch2

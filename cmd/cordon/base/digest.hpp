// A hash of texts that is the same on every machine and in every release.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace cordon {

// FNV-1a, folded so that its low bits depend on all the others.
inline std::uint64_t digest_of(std::initializer_list<std::string_view> texts, std::uint64_t earlier = 0) {
  constexpr std::uint64_t prime = 0x100'0000'01b3;
  std::uint64_t digest = earlier ^ 0xcbf2'9ce4'8422'2325;
  for (const std::string_view text : texts) {
    for (const char byte : text) digest = (digest ^ static_cast<unsigned char>(byte)) * prime;
    digest *= prime;
  }
  return digest ^ (digest >> 32);
}

}  // namespace cordon

// Whether a function has run a local variable's declaration. Until then, its memory holds whatever was there before.
#pragma once

#include <cstdint>
#include <string_view>

#include "../debug_info.hpp"

namespace cordon {

// `source` is the text of `now.file`. Where it is empty or lacks the name, the lines alone decide.
bool is_past_declaration(std::string_view source, std::string_view name, std::uint64_t declared_line,
                         const SourcePlace& now);

}  // namespace cordon

// Lists and selects the cases of a CppUTest program through its own flags, where hooks are impossible.
#pragma once

#include <optional>

#include "frameworks/framework.hpp"

namespace cordon::cpputest {

// Nothing unless `main` heeds the flags and prints CppUTest's usual output.
std::optional<std::vector<ListedCase>> list_by_flags(const Program& program, const TryProgram& try_program);

std::vector<std::string> flags_to_run(const Program& program, const Run& run);

}  // namespace cordon::cpputest

// Turns any text into literals, names and #include lines of C or C++.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cordon {

// A literal with exactly these bytes. It is one line, and cannot drive a terminal.
std::string string_literal(std::string_view bytes, char quote = '"');

bool is_keyword(const std::string& name);
// "Parser.EmptyInput" gives "parser_empty_input" and "ParserEmptyInput".
std::string snake_case(std::string_view name);
std::string title_case(std::string_view name);
// For either of those: "XMLNode" gives "XML Node".
std::string with_acronyms_apart(std::string name);

// For a --header of the file `from`. One that exists is named from that file's folder, so that it is found without -I.
// Throws UsageError.
std::string include_line(const std::string& header, const std::filesystem::path& from);

}  // namespace cordon

// The fixed text of the HTML report, which embed.cmake makes from page/.
#pragma once

#include <string_view>

namespace cordon {

extern const std::string_view page_before_data;
extern const std::string_view page_after_data;

}  // namespace cordon

// The part of fmt that is not in its usual headers, for a release. conda-forge has it only as a shared library.
#include <fmt/format-inl.h>

// The linter may read this file with an older fmt than the pinned one.
#if FMT_VERSION >= 120000
#include <locale>

// Other files see only the declarations of these templates.
template std::locale fmt::locale_ref::get<std::locale>() const;
template char fmt::detail::decimal_point_impl<char>(fmt::locale_ref);
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(fmt::locale_ref);
template fmt::detail::dragonbox::decimal_fp<float> fmt::detail::dragonbox::to_decimal(float) noexcept;
template fmt::detail::dragonbox::decimal_fp<double> fmt::detail::dragonbox::to_decimal(double) noexcept;
#endif

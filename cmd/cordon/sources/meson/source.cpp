// A build folder of Meson as a source of tests. It does not open any folder yet.
#include "sources/test_source.hpp"

namespace cordon {

const SourceKind meson_source{
    .open = [](const std::filesystem::path&, const SourceOptions&) { return std::shared_ptr<TestSource>(); }};

}  // namespace cordon

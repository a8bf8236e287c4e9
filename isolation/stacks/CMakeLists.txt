file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
cordon_library(cordon_stacks isolation/stacks ${sources})
target_link_libraries(cordon_stacks PUBLIC cordon_isolation PRIVATE Boost::headers PkgConfig::elfutils ${CMAKE_DL_LIBS})

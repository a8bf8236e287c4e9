cordon_library(
  cordon_isolation isolation
  descriptor.cpp
  environment.cpp
  fork_hazards.cpp
  process_tree.cpp
  processors.cpp
  program_image.cpp
  scratch.cpp
  spawn.cpp)
target_link_libraries(cordon_isolation PUBLIC cordon_protocol PRIVATE PkgConfig::elfutils)

add_subdirectory(limits)
add_subdirectory(sandbox)
add_subdirectory(stacks)
add_subdirectory(terminal)
add_subdirectory(tracing)

add_subdirectory(preload)
add_subdirectory(frameworks)
add_subdirectory(executor)
add_subdirectory(terminal)

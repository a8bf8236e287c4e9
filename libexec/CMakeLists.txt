add_subdirectory(preload)
add_subdirectory(frameworks)
add_subdirectory(executor)

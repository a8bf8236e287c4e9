add_subdirectory(suite)
add_subdirectory(run)
add_subdirectory(report)

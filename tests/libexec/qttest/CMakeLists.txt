set(source ${PROJECT_SOURCE_DIR}/tests/subjects/qttest/cases.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})

foreach(major 5 6)
  pkg_check_modules(qt${major} REQUIRED IMPORTED_TARGET Qt${major}Test)
  pkg_get_variable(qt5_tools Qt${major}Core host_bins)
  pkg_get_variable(qt6_tools Qt${major}Core libexecdir)
  # Now, and not in the build, so that the subject can be linted without one.
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/qt${major})
  execute_process(COMMAND ${qt${major}_tools}/moc ${source} OUTPUT_VARIABLE code COMMAND_ERROR_IS_FATAL ANY)
  file(GENERATE OUTPUT ${folder}/cases.moc CONTENT "${code}")
  cordon_subject(qt${major}_cases SOURCES ${source} LIBRARIES PkgConfig::qt${major} OPTIONS -fPIC)
  target_include_directories(qt${major}_cases SYSTEM PRIVATE ${folder})
endforeach()

cordon_test(
  libexec_tests
  SOURCES qttest_test.cpp
  LIBRARIES cordon_end_to_end
  SUBJECTS qt5_cases qt6_cases)

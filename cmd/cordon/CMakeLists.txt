# Makes the library cordon_FOLDER from every .cpp file below the folder. It can include only the folders that it USES,
# and what those use. LIBRARIES are for its own sources.
function(cordon_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(CMAKE_CURRENT_SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  cordon_library(cordon_${folder} ${folder} ${sources})
  foreach(used ${arg_USES})
    if(NOT TARGET cordon_${used})
      message(FATAL_ERROR "${folder} cannot use ${used}, which is not listed before it")
    endif()
    target_link_libraries(cordon_${folder} PUBLIC cordon_${used})
  endforeach()
  target_link_libraries(cordon_${folder} PRIVATE ${arg_LIBRARIES})
endfunction()

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
set(json nlohmann_json::nlohmann_json)

cordon_layer(base USES protocol LIBRARIES Boost::headers cordon_isolation)
cordon_layer(model USES base)
cordon_layer(sources USES isolation model LIBRARIES Boost::headers cordon_terminal_keys ${json} PkgConfig::re2 tomlplusplus::tomlplusplus)
cordon_layer(verdict USES model LIBRARIES Boost::headers PkgConfig::re2)
cordon_layer(results USES inputs sources verdict LIBRARIES Boost::headers)
cordon_layer(schedule USES results)
cordon_layer(executors USES schedule LIBRARIES Boost::headers Threads::Threads)
cordon_layer(dispatch USES executors)
cordon_layer(run USES dispatch)
cordon_layer(history USES isolation model LIBRARIES Boost::headers ${json} PkgConfig::sqlite)
cordon_layer(report USES isolation verdict LIBRARIES Boost::headers ${json} PkgConfig::re2 pugixml::pugixml)
cordon_layer(generate USES report run sources stacks LIBRARIES Boost::headers cordon_tracing ${json} PkgConfig::elfutils PkgConfig::re2)
cordon_layer(workflow USES generate history limits run LIBRARIES cordon_sandbox cordon_stacks)
cordon_layer(cli USES workflow LIBRARIES CLI11::CLI11 cordon_sandbox ${json})

include(generate/explore/driver_runtime.cmake)
include(report/formats/html/page.cmake)
target_compile_definitions(cordon_sources PRIVATE CORDON_LIBEXEC="${CORDON_LIBEXEC}")
target_compile_definitions(cordon_cli PRIVATE CORDON_VERSION="${PROJECT_VERSION}")
# The conformance suite shares a header with the client library.
target_include_directories(cordon_executors PUBLIC $<TARGET_PROPERTY:cordon-client,INTERFACE_INCLUDE_DIRECTORIES>)
# Little of these three runs for each case, and optimising CLI11 is the slowest part of the build.
target_compile_options(cordon_cli PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_options(cordon_generate PRIVATE $<$<CONFIG:Release>:-O0>)
target_compile_options(cordon_workflow PRIVATE $<$<CONFIG:Release>:-Og>)
set_source_files_properties(cli/syntax.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(cordon main.cpp)
target_link_libraries(cordon PRIVATE cordon_cli cordon_warnings fmt::fmt)
set_target_properties(cordon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# With all else that `cmake --install` takes.
add_dependencies(cordon cordon-attach cordon-executor cordon-main cordon-probe cordon-terminal-driver)

# cordon writes these itself, so a cross build goes without.
if(NOT CMAKE_CROSSCOMPILING)
  set(kinds bash zsh fish man)
  set(paths bash-completion/completions/cordon zsh/site-functions/_cordon fish/vendor_completions.d/cordon.fish
            man/man1/cordon.1)
  foreach(kind path IN ZIP_LISTS kinds paths)
    get_filename_component(folder share/${path} DIRECTORY)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_custom_command(TARGET cordon POST_BUILD COMMAND cordon generate ${kind} > ${PROJECT_BINARY_DIR}/share/${path}
                       VERBATIM)
    install(FILES ${PROJECT_BINARY_DIR}/share/${path} DESTINATION ${folder})
  endforeach()
endif()

install(TARGETS cordon EXPORT cordon DESTINATION bin)

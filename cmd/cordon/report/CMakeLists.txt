# The scripts are joined in this order.
set(page_scripts dom.js model.js stacks.js detail.js buckets.js list.js timeline.js main.js)
set(page_styles theme.css overview.css cases.css)
set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/html/page)
set(page_files page.html ${page_scripts} ${page_styles})
list(TRANSFORM page_files PREPEND ${page_folder}/)
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} "-DSCRIPTS=${page_scripts}" "-DSTYLES=${page_styles}"
          -DOUTPUT=page.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake
  DEPENDS html/embed.cmake ${page_files}
  VERBATIM)

cordon_library(
  cordon_report
  report
  annotations.cpp
  case_text.cpp
  console.cpp
  destination.cpp
  html/html.cpp
  json.cpp
  json_reader.cpp
  junit.cpp
  merge.cpp
  output.cpp
  places.cpp
  playback.cpp
  replaceable.cpp
  reports.cpp
  sources.cpp
  stack_text.cpp
  text.cpp
  timeline.cpp
  trace.cpp
  workflow_commands.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(cordon_report PUBLIC cordon_buckets cordon_results cordon_suite cordon_isolation
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::re2 pugixml::pugixml)

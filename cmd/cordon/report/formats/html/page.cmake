# Joins the files of page/ into a source file of cordon_report.

# The scripts are joined in this order.
set(page_scripts dom.js model.js view.js names.js stacks.js commands.js history.js detail.js buckets.js list.js bars.js
                 timeline.js main.js)
set(page_styles theme.css overview.css cases.css)
set(page_folder ${CMAKE_CURRENT_LIST_DIR}/page)
set(page_files page.html ${page_scripts} ${page_styles})
list(TRANSFORM page_files PREPEND ${page_folder}/)
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} "-DSCRIPTS=${page_scripts}" "-DSTYLES=${page_styles}"
          -DOUTPUT=page.cpp -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/embed.cmake ${page_files}
  VERBATIM)
target_sources(cordon_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Joins FOLDER's page.html, STYLES and SCRIPTS into OUTPUT, which defines what page.hpp declares.
cmake_minimum_required(VERSION 3.22)

function(join_files result)
  set(text "\n")
  foreach(name IN LISTS ARGN)
    file(READ ${FOLDER}/${name} part)
    string(APPEND text "${part}")
  endforeach()
  # A browser hashes an element's text after doing this.
  string(REPLACE "\r\n" "\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# A Content-Security-Policy takes its hashes in base 64, which CMake lacks. Three hex digits make two characters.
function(policy_hash result text)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  foreach(start RANGE 0 63 3)
    string(SUBSTRING ${hex}00 ${start} 3 digits)
    foreach(half "0x${digits} >> 6" "0x${digits} & 63")
      math(EXPR index "${half}")
      string(SUBSTRING ${alphabet} ${index} 1 character)
      string(APPEND encoded ${character})
    endforeach()
  endforeach()
  string(SUBSTRING ${encoded} 0 43 encoded)
  set(${result} "sha256-${encoded}=" PARENT_SCOPE)
endfunction()

join_files(style ${STYLES})
join_files(script ${SCRIPTS})
policy_hash(style_hash "${style}")
policy_hash(script_hash "${script}")
set(data ")page\";\nconst std::string_view cordon::page_after_data = R\"page(")
file(READ ${FOLDER}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"report/formats/html/page.hpp\"\n"
                     "const std::string_view cordon::page_before_data = R\"page(${page})page\";\n")

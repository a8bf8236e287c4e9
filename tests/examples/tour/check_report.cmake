# Checks cordon's JSON report on the tour. REPORT is its path; LAUNCH, if set, a pattern for every case's "launch".
cmake_minimum_required(VERSION 3.22)

file(READ "${REPORT}" report)
string(JSON cases GET "${report}" suites 0 cases)
string(JSON count LENGTH "${cases}")
if(NOT count EQUAL 4)
  message(FATAL_ERROR "the report has ${count} cases, not 4")
endif()

function(expect_key case key pattern)
  string(JSON name GET "${case}" name)
  string(JSON value ERROR_VARIABLE absent GET "${case}" ${key})
  if(absent)
    message(SEND_ERROR "${name} has no \"${key}\"")
  elseif(NOT value MATCHES "${pattern}")
    message(SEND_ERROR "${name}: \"${key}\" should match ${pattern}, but is ${value}")
  endif()
endfunction()

function(expect_frame case function)
  string(JSON frames ERROR_VARIABLE absent GET "${case}" stacks 0 frames)
  # CMake prints the keys of a frame sorted: file, function, line.
  if(NOT frames MATCHES "settings\\.cpp\"[^}]*\"${function}\\([^}]*\"line\" : [1-9]")
    string(JSON name GET "${case}" name)
    message(SEND_ERROR "${name}: the first stack does not show ${function} with its file and line")
  endif()
endfunction()

foreach(index RANGE 3)
  string(JSON case_${index} GET "${cases}" ${index})
  if(DEFINED LAUNCH)
    expect_key("${case_${index}}" launch "${LAUNCH}")
  endif()
endforeach()

expect_key("${case_0}" name "^Settings\\.ReadsEachLine$")
expect_key("${case_0}" status "^passed$")

expect_key("${case_1}" name "^Settings\\.TrimsValues$")
expect_key("${case_1}" status "^failed$")
expect_key("${case_1}" cause "^assertion$")
expect_key("${case_1}" message "settings_test\\.cpp:[0-9]+.*\" dark\"")

expect_key("${case_2}" name "^Settings\\.MissingKeyHasNoLine$")
expect_key("${case_2}" status "^unresolved$")
expect_key("${case_2}" cause "^crash$")
expect_key("${case_2}" message "SIGSEGV")
expect_frame("${case_2}" Settings::line_of)

expect_key("${case_3}" name "^Settings\\.LastLineNeedsNoNewline$")
expect_key("${case_3}" status "^unresolved$")
expect_key("${case_3}" cause "^timeout$")
expect_frame("${case_3}" Settings::parse)

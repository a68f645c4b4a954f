set(ROWFLOW_STANDARD_HEADERS <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <variant> <vector> <fmt/format.h>)

# A static library of every source under the current folder, apart from those of modules.
function(rowflow_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/module/[^/]+$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} PRIVATE ${ROWFLOW_STANDARD_HEADERS})
endfunction()

# The back end in <name>/module, which programs load on first use. The rest are the libraries that it needs.
function(rowflow_back_end name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/module/*.cpp)
  add_library(rowflow_${name} MODULE ${sources})
  set_target_properties(rowflow_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rowflow)
  target_link_libraries(rowflow_${name} PRIVATE rowflow_connections ${ARGN})
  target_link_options(rowflow_${name} PRIVATE -Wl,--exclude-libs,ALL)
  target_precompile_headers(rowflow_${name} PRIVATE ${ROWFLOW_STANDARD_HEADERS})
  add_dependencies(rowflow_back_ends rowflow_${name})
endfunction()
add_custom_target(rowflow_back_ends)

# One test program for all the suites in tests/<folder>. It links the other arguments, and is started by
# the command after LAUNCHER, if there is one.
function(rowflow_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" LAUNCHER)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${folder}_tests PRIVATE rowflow_test_support ${test_UNPARSED_ARGUMENTS})
  target_precompile_headers(${folder}_tests PRIVATE ${ROWFLOW_STANDARD_HEADERS} <QTest>)
  # Tests run once, so they are built for a quick compile.
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${test_LAUNCHER} $<TARGET_FILE:${folder}_tests>)
endfunction()

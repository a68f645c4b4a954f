set(ROWFLOW_STANDARD_HEADERS <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <variant> <vector> <fmt/format.h>)

# A static library of every source under the current folder.
function(rowflow_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} PRIVATE ${ROWFLOW_STANDARD_HEADERS})
endfunction()

# One test program for all the suites in tests/<folder>.
function(rowflow_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${folder}_tests PRIVATE rowflow_test_support ${ARGN})
  target_precompile_headers(${folder}_tests PRIVATE ${ROWFLOW_STANDARD_HEADERS} <QTest>)
  # Tests run once, so they are built for a quick compile.
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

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
  install(TARGETS rowflow_${name} DESTINATION lib/rowflow)
endfunction()
add_custom_target(rowflow_back_ends)

# Installs a file or folder of the source tree as `destination`. Programs find their parts from their own
# place, so the build folder gets a link there too.
function(rowflow_ship source destination)
  set(source ${PROJECT_SOURCE_DIR}/${source})
  cmake_path(GET destination PARENT_PATH folder)
  cmake_path(GET destination FILENAME name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${destination} SYMBOLIC)
  if(IS_DIRECTORY ${source})
    # Not what the examples wrote when they ran.
    install(DIRECTORY ${source}/ DESTINATION ${destination} REGEX "/examples/[^/]+\\.csv$|/__pycache__$" EXCLUDE)
  else()
    install(FILES ${source} DESTINATION ${folder} RENAME ${name})
  endif()
endfunction()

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

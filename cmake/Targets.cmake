set(ROWFLOW_STANDARD_HEADERS <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <variant> <vector> <fmt/format.h>)

# The one library that programs, back ends and plugins share.
add_library(rowflow_library SHARED)
target_include_directories(rowflow_library INTERFACE ${PROJECT_SOURCE_DIR})
# Its calls to itself are bound when it is linked, so that they cost nothing when a program starts.
target_link_options(rowflow_library PRIVATE LINKER:-Bsymbolic)
if(NOT ROWFLOW_SANITIZERS)
  target_link_options(rowflow_library PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(rowflow_library PROPERTIES OUTPUT_NAME rowflow
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rowflow)
install(TARGETS rowflow_library DESTINATION lib/rowflow)

# Adds the folders, and has the build fail where one includes from a later one.
function(rowflow_layers)
  target_link_libraries(rowflow_library PUBLIC fmt::fmt)
  set(rest ${ARGN} tests)
  foreach(folder ${ARGN})
    list(POP_FRONT rest)
    list(JOIN rest | later)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    set(stamp ${PROJECT_BINARY_DIR}/${folder}.checked)
    add_custom_command(OUTPUT ${stamp} DEPENDS ${files} VERBATIM COMMENT "Checking what ${folder}/ includes"
                       COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder} -DLATER=${later}
                               -DSTAMP=${stamp} -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
    list(APPEND stamps ${stamp})
    add_subdirectory(${folder})
  endforeach()
  add_custom_target(rowflow_layers DEPENDS ${stamps})
  add_dependencies(flowrun rowflow_layers)
endfunction()

# Where all is built once, as with a sanitizer, it is much quicker to compile the files of a folder as one.
function(rowflow_compile_by_folder target)
  if(NOT ROWFLOW_BY_FOLDER)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC then takes each source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source ${ARGN})
    file(STRINGS ${source} alone REGEX "HWY_TARGET_INCLUDE|ROWFLOW_HEADER_DIGEST")
    if(NOT alone)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# The part of the library that is made of the sources under the current folder, apart from those of modules.
# The arguments are the libraries that it needs.
function(rowflow_layer)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(name rowflow_${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/module/[^/]+$")
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARGN})
  target_precompile_headers(${name} PRIVATE ${ROWFLOW_STANDARD_HEADERS})
  rowflow_compile_by_folder(${name} ${sources})
  target_link_libraries(rowflow_library PRIVATE ${name})
endfunction()

# The back end in <folder>/module, which programs load on first use. The rest are the libraries that it needs.
function(rowflow_back_end folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/module/*.cpp)
  add_library(rowflow_${name} MODULE ${sources})
  set_target_properties(rowflow_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rowflow)
  target_link_libraries(rowflow_${name} PRIVATE rowflow_library ${ARGN})
  target_precompile_headers(rowflow_${name} PRIVATE ${ROWFLOW_STANDARD_HEADERS})
  rowflow_compile_by_folder(rowflow_${name} ${sources})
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

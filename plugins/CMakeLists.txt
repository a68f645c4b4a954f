rowflow_layer(Qt6::Core simdjson::simdjson)

# The headers of a native plugin are plugin.h and whatever that includes. docs/plugins.md lists them all.
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include)
rowflow_ship(cmake/package/errors.h include/rowflow/runtime/errors.h)
set(headers plugins/plugin.h plugins/plugin_entry.h)
set(unread ${headers})
set(declarations ${PROJECT_VERSION})
while(unread)
  list(POP_FRONT unread header)
  string(REPLACE plugins/plugin.h plugin.h installed ${header})
  rowflow_ship(${header} include/rowflow/${installed})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  string(REGEX REPLACE "[ \n]*//[^\n]*" "" text "${text}")
  string(APPEND declarations "${text}")
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  list(REMOVE_ITEM includes ${headers})
  list(APPEND headers ${includes})
  list(APPEND unread ${includes})
endwhile()

# A plugin shares C++ objects with the program, so it loads only if it was built with the same declarations.
string(SHA256 digest "${declarations}")
string(SUBSTRING ${digest} 0 16 ROWFLOW_HEADER_DIGEST)
set_source_files_properties(native_plugin.cpp PROPERTIES COMPILE_DEFINITIONS
                            "ROWFLOW_HEADER_DIGEST=\"${ROWFLOW_HEADER_DIGEST}\";ROWFLOW_VERSION=\"${PROJECT_VERSION}\"")

# What find_package(Rowflow) gives a plugin: the library, with only those headers.
add_library(rowflow_for_plugins INTERFACE)
target_link_libraries(rowflow_for_plugins INTERFACE $<LINK_ONLY:rowflow_library> fmt::fmt)
target_include_directories(rowflow_for_plugins INTERFACE ${PROJECT_BINARY_DIR}/include
                           ${PROJECT_BINARY_DIR}/include/rowflow)
add_library(Rowflow::Plugin ALIAS rowflow_for_plugins)
install(DIRECTORY DESTINATION lib/rowflow/plugins)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/Rowflow)
write_basic_package_version_file(${package}/RowflowConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(${PROJECT_SOURCE_DIR}/cmake/package/RowflowPlugin.cmake.in ${package}/RowflowPlugin.cmake @ONLY)
install(FILES ${package}/RowflowConfigVersion.cmake ${package}/RowflowPlugin.cmake DESTINATION lib/cmake/Rowflow)
rowflow_ship(cmake/package/RowflowConfig.cmake lib/cmake/Rowflow/RowflowConfig.cmake)
rowflow_ship(cmake/package/plugin_entry.cpp lib/cmake/Rowflow/plugin_entry.cpp)
include(${package}/RowflowPlugin.cmake)

rowflow_ship(plugins/python/rowflow.py share/rowflow/python/rowflow.py)
rowflow_ship(resources/plugin-templates share/rowflow/plugin-templates)

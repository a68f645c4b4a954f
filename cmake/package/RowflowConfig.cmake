# What find_package(Rowflow) reads. All paths start from this file, so the installation can be moved.

include(CMakeFindDependencyMacro)
find_dependency(Qt6 6.4 COMPONENTS Core)
find_dependency(fmt)

if(NOT TARGET Rowflow::Plugin)
  get_filename_component(Rowflow_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Rowflow::Plugin SHARED IMPORTED)
  set_target_properties(Rowflow::Plugin PROPERTIES
    IMPORTED_LOCATION "${Rowflow_PREFIX}/lib/rowflow/librowflow.so"
    IMPORTED_SONAME librowflow.so
    INTERFACE_INCLUDE_DIRECTORIES "${Rowflow_PREFIX}/include;${Rowflow_PREFIX}/include/rowflow"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES fmt::fmt)
  add_executable(Rowflow::flowrun IMPORTED)
  set_target_properties(Rowflow::flowrun PROPERTIES IMPORTED_LOCATION "${Rowflow_PREFIX}/bin/flowrun")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/RowflowPlugin.cmake")

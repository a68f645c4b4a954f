find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*.h)
add_library(rowflow_editor STATIC ${sources})
target_link_libraries(rowflow_editor PUBLIC rowflow_process Qt6::Widgets PRIVATE Qt6::Svg)
target_precompile_headers(rowflow_editor PRIVATE ${ROWFLOW_STANDARD_HEADERS} <any> <set> <QtWidgets>)
set_target_properties(rowflow_editor PROPERTIES AUTOMOC ON)
# The editor's time is spent in Qt and in the runtime, so its own code is built for a quick compile.
target_compile_options(rowflow_editor PRIVATE -O1)
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(rowflow_editor PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
endif()

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(rowflow_editor icons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})
qt_add_resources(rowflow_editor style PREFIX / FILES look/style.qss)

add_executable(rowflow main.cpp)
target_link_libraries(rowflow PRIVATE rowflow_editor)
add_dependencies(rowflow rowflow_back_ends)

add_library(rowflow_process STATIC process.cpp run_history.cpp run_lock.cpp)
target_link_libraries(rowflow_process PUBLIC rowflow_library Qt6::Core)
target_compile_definitions(rowflow_process PRIVATE ROWFLOW_VERSION="${PROJECT_VERSION}")

find_package(Qt6 6.4 REQUIRED COMPONENTS HttpServer)
rowflow_back_end(serve Qt6::HttpServer)

add_subdirectory(flowrun)
add_subdirectory(keychain)
add_subdirectory(editor)

install(TARGETS flowrun rowflow rowflow-keychain DESTINATION bin)

add_library(rowflow_test_support STATIC support/suites.cpp support/sample_rows.cpp)
target_link_libraries(rowflow_test_support PUBLIC rowflow_library Qt6::Test)
target_compile_definitions(rowflow_test_support PUBLIC ROWFLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

rowflow_test(runtime)
rowflow_test(expressions PkgConfig::Re2)

add_library(rowflow_flow_support STATIC support/flow_folder.cpp)
target_link_libraries(rowflow_flow_support PUBLIC rowflow_library Qt6::Test PRIVATE SQLite::SQLite3)

rowflow_test(nodes rowflow_flow_support PkgConfig::Libzip)
add_dependencies(nodes_tests flowrun)

find_package(Qt6 REQUIRED COMPONENTS Network)
rowflow_test(servers rowflow_flow_support PkgConfig::Libpq PkgConfig::Mariadb)
target_sources(servers_tests PRIVATE nodes/case_file.cpp nodes/random_filters.cpp)
# The manual's examples also need the other programs' mocks.
target_sources(servers_tests PRIVATE services/mock_org.cpp services/service_flow.cpp streams/mock_kafka.cpp)
target_link_libraries(servers_tests PRIVATE rowflow_web_server Qt6::Network PkgConfig::Rdkafka)
add_dependencies(servers_tests rowflow_back_ends flowrun)

add_subdirectory(odbc_driver)

add_executable(query_per_key EXCLUDE_FROM_ALL benchmarks/query_per_key.cpp)
target_link_libraries(query_per_key PRIVATE PkgConfig::Libpq PkgConfig::Mariadb)

add_library(rowflow_web_server STATIC support/web_server.cpp)
target_include_directories(rowflow_web_server PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(rowflow_web_server PUBLIC Qt6::Core PRIVATE Qt6::Network)

rowflow_test(services rowflow_flow_support rowflow_web_server Qt6::Network)
add_dependencies(services_tests flowrun)

add_executable(slow_api EXCLUDE_FROM_ALL benchmarks/slow_api.cpp)
target_link_libraries(slow_api PRIVATE rowflow_web_server)
set_target_properties(slow_api PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The editor's tests send real events to real windows, on a display of their own.
rowflow_test(editor rowflow_editor rowflow_flow_support Qt6::Network LAUNCHER xvfb-run -a -s "-screen 0 1280x800x24")
target_precompile_headers(editor_tests PRIVATE <QtWidgets>)
add_dependencies(editor_tests flowrun)
set_tests_properties(editor PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=xcb)

# The native template is built as a user's plugin is, and also into a program to compare it with.
set(template ${PROJECT_SOURCE_DIR}/resources/plugin-templates)
rowflow_plugin(template_plugin NAME email-domain ICON ${template}/common/icon.svg SOURCES ${template}/native/node.cpp)
rowflow_plugin(sample_plugin NAME sample VERSION 1.2 DESCRIPTION "Has one of \"each\"."
               SOURCES sample_plugins/native/sample_plugin.cpp)
rowflow_plugin(reach_plugin NAME reach SOURCES sample_plugins/native/reach_plugin.cpp)
foreach(plugin template sample reach)
  set_target_properties(${plugin}_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${plugin})
endforeach()
rowflow_test(plugins rowflow_flow_support)
target_sources(plugins_tests PRIVATE nodes/case_file.cpp)
add_dependencies(plugins_tests flowrun template_plugin sample_plugin reach_plugin)
add_dependencies(editor_tests template_plugin)

rowflow_test(spark rowflow_flow_support rowflow_web_server)
target_sources(spark_tests PRIVATE nodes/case_file.cpp)
target_compile_definitions(spark_tests PRIVATE ROWFLOW_VERSION="${PROJECT_VERSION}")
add_dependencies(spark_tests flowrun)

add_executable(built_in_node EXCLUDE_FROM_ALL benchmarks/built_in_node.cpp ${template}/native/node.cpp)
target_link_libraries(built_in_node PRIVATE rowflow_process)
target_include_directories(built_in_node PRIVATE ${PROJECT_BINARY_DIR}/include)
set_target_properties(built_in_node PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(similarity_evidence EXCLUDE_FROM_ALL benchmarks/similarity_evidence.cpp)
target_link_libraries(similarity_evidence PRIVATE rowflow_library Boost::headers)

add_executable(editor_benchmark EXCLUDE_FROM_ALL benchmarks/editor_benchmark.cpp)
target_link_libraries(editor_benchmark PRIVATE rowflow_editor)
target_compile_definitions(editor_benchmark PRIVATE ROWFLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(fuzz EXCLUDE_FROM_ALL)

rowflow_test(streams rowflow_flow_support rowflow_web_server PkgConfig::Rdkafka)
add_dependencies(streams_tests flowrun)

foreach(suite editor spark)
  target_sources(${suite}_tests PRIVATE streams/mock_kafka.cpp)
  target_link_libraries(${suite}_tests PRIVATE PkgConfig::Rdkafka)
endforeach()

add_executable(mock_cluster EXCLUDE_FROM_ALL benchmarks/mock_cluster.cpp streams/mock_kafka.cpp)
target_include_directories(mock_cluster PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mock_cluster PRIVATE PkgConfig::Rdkafka)
set_target_properties(mock_cluster PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

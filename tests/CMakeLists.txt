add_library(rowflow_test_support STATIC support/suites.cpp support/sample_rows.cpp)
target_link_libraries(rowflow_test_support PUBLIC rowflow_runtime Qt6::Test)
target_compile_definitions(rowflow_test_support PUBLIC ROWFLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

rowflow_test(runtime)
rowflow_test(expressions rowflow_expressions)

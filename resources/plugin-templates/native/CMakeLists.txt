cmake_minimum_required(VERSION 3.25)
project(email-domain VERSION 0.1.0 DESCRIPTION "Takes email addresses apart." LANGUAGES CXX)

find_package(Rowflow 0.1 REQUIRED HINTS "/usr/local")
rowflow_plugin(plugin ICON icon.svg SOURCES node.cpp)

enable_testing()
add_test(NAME run COMMAND Rowflow::flowrun ${PROJECT_SOURCE_DIR}/example.flow.json
         --plugin-path $<TARGET_FILE_DIR:plugin> -p output=output.csv -p errors=errors.csv)
add_test(NAME compare COMMAND diff ${PROJECT_SOURCE_DIR}/expected.csv output.csv)
set_tests_properties(run PROPERTIES FIXTURES_SETUP output)
set_tests_properties(compare PROPERTIES FIXTURES_REQUIRED output)

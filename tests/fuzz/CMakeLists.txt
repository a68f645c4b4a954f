# libFuzzer targets. They link only under Clang; scripts/fuzz builds and runs them.
function(rowflow_fuzzer name)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

# The readers alone, since the rest of connections/ takes minutes to build with the sanitizers.
file(GLOB readers CONFIGURE_DEPENDS ../../connections/csv/*.cpp ../../connections/json/*.cpp
     ../../connections/files/*.cpp)
add_library(rowflow_fuzzed_readers STATIC ${readers} reader_check.cpp)
target_link_libraries(rowflow_fuzzed_readers PUBLIC rowflow_runtime
                      PRIVATE ${ROWFLOW_FILE_LIBRARIES})
target_precompile_headers(rowflow_fuzzed_readers PRIVATE ${ROWFLOW_STANDARD_HEADERS})

rowflow_fuzzer(csv rowflow_fuzzed_readers)
rowflow_fuzzer(json rowflow_fuzzed_readers)
rowflow_fuzzer(excel rowflow_fuzzed_readers Qt6::Core PkgConfig::Libzip PkgConfig::Expat)
foreach(source cell_range number_format sheet_cells sheet_layout sheet_table workbook xml xml_blocks zip_archive)
  target_sources(fuzz_excel PRIVATE ../../connections/excel/module/${source}.cpp)
endforeach()
target_sources(fuzz_excel PRIVATE ../nodes/made_workbook.cpp)
rowflow_fuzzer(flow rowflow_runtime)
rowflow_fuzzer(expression rowflow_expressions)
target_sources(fuzz_expression PRIVATE ../expressions/sample_table.cpp ../support/sample_rows.cpp)

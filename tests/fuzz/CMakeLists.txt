# libFuzzer targets. They link only under Clang; scripts/fuzz builds and runs them.
function(rowflow_fuzzer name)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE rowflow_library)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

rowflow_fuzzer(csv reader_check.cpp)
rowflow_fuzzer(json reader_check.cpp)
rowflow_fuzzer(flow)
rowflow_fuzzer(expression ../expressions/sample_table.cpp ../support/sample_rows.cpp)

file(GLOB excel CONFIGURE_DEPENDS ../../connections/formats/excel/module/*.cpp)
rowflow_fuzzer(excel reader_check.cpp ../nodes/made_workbook.cpp ${excel})
target_link_libraries(fuzz_excel PRIVATE Qt6::Core PkgConfig::Libzip PkgConfig::Expat PkgConfig::Utf8proc)

rowflow_library(rowflow_connections rowflow_runtime)
target_link_libraries(rowflow_connections PRIVATE Qt6::Core SQLite::SQLite3 PkgConfig::Highway PkgConfig::Utf8proc
                      simdjson::simdjson)

pkg_check_modules(Libpq REQUIRED IMPORTED_TARGET libpq>=14)
rowflow_back_end(postgres Qt6::Core PkgConfig::Libpq)

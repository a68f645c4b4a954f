rowflow_library(rowflow_connections rowflow_runtime)
target_link_libraries(rowflow_connections PRIVATE Qt6::Core SQLite::SQLite3 PkgConfig::Highway PkgConfig::Utf8proc
                      simdjson::simdjson)

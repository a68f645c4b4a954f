rowflow_library(rowflow_connections rowflow_runtime)
target_link_libraries(rowflow_connections PRIVATE Qt6::Core SQLite::SQLite3 PkgConfig::Highway PkgConfig::Utf8proc
                      simdjson::simdjson)

find_package(Qt6 REQUIRED COMPONENTS Network)
find_package(OpenSSL REQUIRED)
rowflow_back_end(http Qt6::Network OpenSSL::Crypto)
file(GLOB salesforce_sources CONFIGURE_DEPENDS salesforce/module/*.cpp)
target_sources(rowflow_http PRIVATE ${salesforce_sources})

rowflow_library(rowflow_connections rowflow_runtime)
target_link_libraries(rowflow_connections PRIVATE Qt6::Core SQLite::SQLite3 PkgConfig::Highway PkgConfig::Utf8proc
                      simdjson::simdjson)

pkg_check_modules(Libpq REQUIRED IMPORTED_TARGET GLOBAL libpq>=14)
rowflow_back_end(postgres Qt6::Core PkgConfig::Libpq)

pkg_check_modules(Mariadb REQUIRED IMPORTED_TARGET GLOBAL libmariadb)
rowflow_back_end(mysql Qt6::Core PkgConfig::Mariadb)

pkg_check_modules(Odbc REQUIRED IMPORTED_TARGET odbc)
rowflow_back_end(odbc Qt6::Core PkgConfig::Odbc)

find_package(Qt6 REQUIRED COMPONENTS Network)
find_package(OpenSSL REQUIRED)
rowflow_back_end(http Qt6::Network OpenSSL::Crypto)
file(GLOB salesforce_sources CONFIGURE_DEPENDS salesforce/module/*.cpp)
target_sources(rowflow_http PRIVATE ${salesforce_sources})

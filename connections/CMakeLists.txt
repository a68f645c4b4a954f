pkg_check_modules(Isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
pkg_check_modules(Zlib REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

rowflow_layer(Qt6::Core PkgConfig::Highway PkgConfig::Utf8proc simdjson::simdjson PkgConfig::Isal PkgConfig::Zlib
              PkgConfig::Zstd SQLite::SQLite3 PkgConfig::Re2)

pkg_check_modules(Libpq REQUIRED IMPORTED_TARGET GLOBAL libpq>=14)
rowflow_back_end(postgres Qt6::Core PkgConfig::Libpq)

pkg_check_modules(Mariadb REQUIRED IMPORTED_TARGET GLOBAL libmariadb)
rowflow_back_end(mysql Qt6::Core PkgConfig::Mariadb)

pkg_check_modules(Odbc REQUIRED IMPORTED_TARGET odbc)
rowflow_back_end(odbc Qt6::Core PkgConfig::Odbc)

find_package(Qt6 REQUIRED COMPONENTS Network)
find_package(OpenSSL REQUIRED)
rowflow_back_end(http Qt6::Network OpenSSL::Crypto PkgConfig::Zlib)
file(GLOB salesforce_sources CONFIGURE_DEPENDS salesforce/module/*.cpp)
target_sources(rowflow_http PRIVATE ${salesforce_sources})

pkg_check_modules(Libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(Expat REQUIRED IMPORTED_TARGET GLOBAL expat)
rowflow_back_end(formats/excel Qt6::Core PkgConfig::Libzip PkgConfig::Expat PkgConfig::Utf8proc)

pkg_check_modules(Rdkafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0)
rowflow_back_end(kafka Qt6::Core PkgConfig::Rdkafka)

pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(Nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(Pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
find_library(CCTZ_LIBRARY cctz REQUIRED)

rowflow_library(rowflow_expressions rowflow_runtime)
target_link_libraries(rowflow_expressions PRIVATE Boost::headers PkgConfig::Re2 PkgConfig::Utf8proc PkgConfig::XxHash
                      PkgConfig::Nettle PkgConfig::Pcre2 Qt6::Core ${CCTZ_LIBRARY})

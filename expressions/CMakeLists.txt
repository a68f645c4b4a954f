pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(Nettle REQUIRED IMPORTED_TARGET GLOBAL nettle)
pkg_check_modules(Pcre2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)
find_library(CCTZ_LIBRARY cctz REQUIRED)

rowflow_layer(Boost::headers PkgConfig::Re2 PkgConfig::Utf8proc PkgConfig::XxHash
              PkgConfig::Nettle PkgConfig::Pcre2 Qt6::Core ${CCTZ_LIBRARY})

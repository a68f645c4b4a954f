pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET re2)
find_library(CCTZ_LIBRARY cctz REQUIRED)

rowflow_library(rowflow_expressions rowflow_runtime)
target_link_libraries(rowflow_expressions PRIVATE Boost::headers PkgConfig::Re2 PkgConfig::Utf8proc PkgConfig::XxHash
                      Qt6::Core ${CCTZ_LIBRARY})

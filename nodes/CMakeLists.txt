rowflow_library(rowflow_nodes rowflow_connections rowflow_expressions)
target_link_libraries(rowflow_nodes PRIVATE Qt6::Core Boost::headers PkgConfig::XxHash SQLite::SQLite3)

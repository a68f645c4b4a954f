rowflow_layer(Qt6::Core Boost::headers PkgConfig::XxHash SQLite::SQLite3)

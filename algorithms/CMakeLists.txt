rowflow_layer(Qt6::Core Boost::headers PkgConfig::Utf8proc PkgConfig::XxHash)

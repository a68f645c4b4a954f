rowflow_layer(Threads::Threads Qt6::Core simdjson::simdjson PkgConfig::XxHash)

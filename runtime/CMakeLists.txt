rowflow_layer(Threads::Threads Qt6::Core PkgConfig::Highway simdjson::simdjson PkgConfig::Utf8proc
              PkgConfig::XxHash)

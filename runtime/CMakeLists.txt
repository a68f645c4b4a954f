rowflow_library(rowflow_runtime fmt::fmt Threads::Threads)
target_link_libraries(rowflow_runtime PRIVATE Qt6::Core simdjson::simdjson PkgConfig::XxHash)

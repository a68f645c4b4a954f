rowflow_library(rowflow_spark rowflow_plugins)
# A task matches Salesforce's ids without loading its back end.
target_sources(rowflow_spark PRIVATE ../connections/salesforce/module/salesforce_ids.cpp)
target_link_libraries(rowflow_spark PRIVATE Qt6::Core Boost::headers PkgConfig::XxHash)
rowflow_ship(spark/python/driver.py share/rowflow/spark/driver.py)

rowflow_layer(Qt6::Core Boost::headers PkgConfig::XxHash)
rowflow_ship(spark/python/driver.py share/rowflow/spark/driver.py)

rowflow_layer(Boost::headers)

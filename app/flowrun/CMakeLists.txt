file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flowrun ${sources})
target_link_libraries(flowrun PRIVATE rowflow_process PkgConfig::Utf8proc Boost::headers)
target_precompile_headers(flowrun PRIVATE ${ROWFLOW_STANDARD_HEADERS})

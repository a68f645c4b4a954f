# A driver that has PostgreSQL's behind it. The driver manager finds there what this one does not define.
find_library(POSTGRES_ODBC_DRIVER psqlodbcw.so PATH_SUFFIXES odbc)
if(POSTGRES_ODBC_DRIVER)
  add_library(mock_odbc_driver MODULE mock_driver.cpp)
  target_link_options(mock_odbc_driver PRIVATE -Wl,--no-as-needed)
  cmake_path(GET POSTGRES_ODBC_DRIVER PARENT_PATH driver_folder)
  set_target_properties(mock_odbc_driver PROPERTIES BUILD_RPATH ${driver_folder} PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(mock_odbc_driver PRIVATE ${POSTGRES_ODBC_DRIVER} Qt6::Core ${CMAKE_DL_LIBS})
  add_dependencies(servers_tests mock_odbc_driver)
endif()

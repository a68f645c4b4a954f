find_package(Qt6 REQUIRED COMPONENTS DBus)
find_package(Qt6Keychain REQUIRED)

add_executable(rowflow-keychain main.cpp)
target_include_directories(rowflow-keychain PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rowflow-keychain PRIVATE Qt6Keychain::Qt6Keychain Qt6::DBus)

# Whatever reads secrets starts this program.
add_dependencies(rowflow_back_ends rowflow-keychain)

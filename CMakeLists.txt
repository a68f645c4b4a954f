cmake_minimum_required(VERSION 3.25)
project(Rowflow VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Compiler.cmake)
include(cmake/Targets.cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Test)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)

# Each folder may include only from those before it.
rowflow_layers(runtime expressions connections algorithms planner nodes analysis plugins spark app)
include(cmake/Package.cmake)

enable_testing()
add_subdirectory(tests)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib/rowflow)
# CMake would pad the build tree's path with empty entries, which have the loader search the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -fno-omit-frame-pointer")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)

set(ROWFLOW_SANITIZERS "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(ROWFLOW_BY_FOLDER "Compile the files of each folder as one" OFF)
if(ROWFLOW_SANITIZERS)
  add_compile_options(-fsanitize=${ROWFLOW_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ROWFLOW_SANITIZERS})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # The sloppiness lets ccache work with precompiled headers; the base folder lets checkouts share it.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

# Qt 6.4's moc cannot parse libstdc++'s <concepts>, so it is told that the header was already read.
set(CMAKE_AUTOMOC_MOC_OPTIONS -D_GLIBCXX_CONCEPTS)

option(ROWFLOW_FOR_LINT "Configure only for clang-tidy, which needs each file to stand alone" OFF)
if(ROWFLOW_FOR_LINT)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
  # Otherwise running moc would first build all the libraries.
  set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
endif()

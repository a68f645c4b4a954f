# What is installed besides the programs and their libraries, and the Debian package.

rowflow_ship(resources/examples share/rowflow/examples)
rowflow_ship(resources/icons/rowflow.svg share/icons/hicolor/scalable/apps/rowflow.svg)
rowflow_ship(resources/install/rowflow.desktop share/applications/rowflow.desktop)
rowflow_ship(resources/install/rowflow.xml share/mime/packages/rowflow.xml)
rowflow_ship(resources/install/flowrun.bash share/bash-completion/completions/flowrun)
rowflow_ship(resources/install/flowrun.zsh share/zsh/vendor-completions/_flowrun)
rowflow_ship(resources/install/flowrun.fish share/fish/vendor_completions.d/flowrun.fish)
rowflow_ship(README.md share/doc/rowflow/README.md)
rowflow_ship(CHANGELOG.md share/doc/rowflow/CHANGELOG.md)
rowflow_ship(tests/README.md share/doc/rowflow/tests/README.md)
rowflow_ship(docs share/doc/rowflow/docs)

set(manuals ${PROJECT_BINARY_DIR}/share/man/man1)
set(schema ${PROJECT_BINARY_DIR}/share/rowflow/flow.schema.json)
file(MAKE_DIRECTORY ${manuals})
add_custom_command(OUTPUT ${manuals}/flowrun.1.gz DEPENDS flowrun VERBATIM
                   COMMAND flowrun manual > ${manuals}/flowrun.1 COMMAND gzip -9nf ${manuals}/flowrun.1)
add_custom_command(OUTPUT ${manuals}/rowflow.1.gz DEPENDS resources/install/rowflow.1 VERBATIM
                   COMMAND gzip -9nc ${PROJECT_SOURCE_DIR}/resources/install/rowflow.1 > ${manuals}/rowflow.1.gz)
add_custom_command(OUTPUT ${schema} DEPENDS flowrun VERBATIM COMMAND flowrun schema --no-plugins > ${schema})
install(FILES ${manuals}/flowrun.1.gz ${manuals}/rowflow.1.gz DESTINATION share/man/man1)
install(FILES ${schema} DESTINATION share/rowflow)

# All that is installed, without the tests.
add_custom_target(product ALL DEPENDS ${manuals}/flowrun.1.gz ${manuals}/rowflow.1.gz ${schema})
add_dependencies(product flowrun rowflow)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME rowflow)
set(CPACK_PACKAGE_CONTACT "Rowflow maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "node-graph editor and runner that reads, enriches and writes rows")
set(CPACK_PACKAGE_DESCRIPTION "A flow reads a file or a table, looks each row up in a database, an API or
a second file, and writes the result. The editor, rowflow, builds flows, and
flowrun runs them from a shell. The headers for plugins are included.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Besides the libraries that are linked: what is read or loaded by name.
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libsecret-1-0, python3 (>= 3.11), qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libfmt-dev, make, qt6-base-dev, qt6-wayland")
include(CPack)

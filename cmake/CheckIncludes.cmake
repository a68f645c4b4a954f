# Fails if a file under FOLDER includes from one of the folders that the pattern LATER matches.
file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file ${files})
  file(STRINGS ${file} lines REGEX "^#include \"(${LATER}|\\.\\.)/")
  if(lines)
    message(FATAL_ERROR "${file} has ${lines}, but a folder may include only from those before it. "
                        "See docs/architecture.md.")
  endif()
endforeach()
file(TOUCH ${STAMP})

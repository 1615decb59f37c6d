# Stands in for a Slicer build tree: the macro copies the listed files into one folder, as a real build does.
set(Slicer_USE_FILE ${CMAKE_BINARY_DIR}/nothing.cmake)
set(Slicer_EXTENSION_GENERATE_CONFIG ${Slicer_USE_FILE})
set(Slicer_EXTENSION_CPACK ${Slicer_USE_FILE})
file(TOUCH ${Slicer_USE_FILE})
set(BUILD_TESTING ON)

function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(GIVEN "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(name ${GIVEN_SCRIPTS} ${GIVEN_RESOURCES})
    configure_file(${name} ${CMAKE_BINARY_DIR}/modules/${name} COPYONLY)
  endforeach()
endfunction()

function(slicer_add_python_unittest keyword script)
  file(APPEND ${CMAKE_BINARY_DIR}/tests.txt "${script}\n")
endfunction()

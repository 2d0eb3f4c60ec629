# The build tree has the installed layout, so the program finds its resources the same way in both.
set(PATLAB_RESOURCES lib/patlab)
set(PATLAB_RESOURCE_DIR "${PROJECT_BINARY_DIR}/${PATLAB_RESOURCES}")
file(MAKE_DIRECTORY "${PATLAB_RESOURCE_DIR}")

# Folders of data, below the calling folder.
function(patlab_resource_folders)
  foreach(folder IN LISTS ARGN)
    cmake_path(GET folder FILENAME name)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${PATLAB_RESOURCE_DIR}/${name}" SYMBOLIC)
    install(DIRECTORY "${folder}" DESTINATION ${PATLAB_RESOURCES})
  endforeach()
endfunction()

function(patlab_resource_file file name)
  configure_file("${file}" "${PATLAB_RESOURCE_DIR}/${name}" COPYONLY)
  cmake_path(GET name PARENT_PATH folder)
  install(FILES "${PATLAB_RESOURCE_DIR}/${name}" DESTINATION ${PATLAB_RESOURCES}/${folder})
endfunction()

# A program or a library that patlab runs. Findings name its functions, so it must not be stripped.
function(patlab_resource_target target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PATLAB_RESOURCE_DIR}"
                                             LIBRARY_OUTPUT_DIRECTORY "${PATLAB_RESOURCE_DIR}")
  install(PROGRAMS $<TARGET_FILE:${target}> DESTINATION ${PATLAB_RESOURCES})
endfunction()

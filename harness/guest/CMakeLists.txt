patlab_library(guest patlab::record)
patlab_link_archives(patlab_guest PRIVATE libxxhash)

add_executable(prepare-guest EXCLUDE_FROM_ALL prepare_tool.cc)
target_link_libraries(prepare-guest PRIVATE patlab::guest)
set_target_properties(prepare-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

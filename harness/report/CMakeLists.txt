patlab_library(report patlab::loop)

find_library(PUGIXML_ARCHIVE libpugixml.a REQUIRED)
target_link_libraries(patlab_report PRIVATE "${PUGIXML_ARCHIVE}")

# A page carries its own copy of D3, with the licence.
find_file(D3_SCRIPT d3.min.js PATHS /usr/share/nodejs/d3/dist REQUIRED)
find_file(D3_LICENCE copyright PATHS /usr/share/doc/node-d3 /usr/share/nodejs/d3 NO_DEFAULT_PATH REQUIRED)
configure_file("${D3_SCRIPT}" "${PATLAB_RESOURCE_DIR}/d3/d3.min.js" COPYONLY)
configure_file("${D3_LICENCE}" "${PATLAB_RESOURCE_DIR}/d3/copyright" COPYONLY)
foreach(folder IN ITEMS web pictures)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/html/${folder}" "${PATLAB_RESOURCE_DIR}/${folder}" SYMBOLIC)
endforeach()

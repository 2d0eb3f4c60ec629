patlab_library(report patlab::loop)

find_library(PUGIXML_LIBRARY NAMES libpugixml.a pugixml REQUIRED)
target_link_libraries(patlab_report PRIVATE "${PUGIXML_LIBRARY}")

# A page carries its own copy of D3, with the licence. It is Debian's, or that of `npm install --global d3@5`.
set(d3 /usr/share/nodejs/d3 /usr/lib/node_modules/d3 /usr/local/lib/node_modules/d3)
find_file(D3_SCRIPT dist/d3.min.js PATHS ${d3} REQUIRED)
find_file(D3_LICENCE NAMES copyright LICENSE PATHS /usr/share/doc/node-d3 ${d3} NO_DEFAULT_PATH REQUIRED)
patlab_resource_file("${D3_SCRIPT}" d3/d3.min.js)
patlab_resource_file("${D3_LICENCE}" d3/copyright)
patlab_resource_folders(html/web html/pictures)

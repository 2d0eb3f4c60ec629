patlab_library(base fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
patlab_link_archives(patlab_base PUBLIC absl_strings absl_flat_hash_map)

# Used as headers only.
find_package(tomlplusplus REQUIRED)

if(NOT PATLAB_ARCHIVES)
  set(unneeded WITHOUT "/fmt_definitions\\.cc$")
endif()
patlab_library(base fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS} ${unneeded})
patlab_link_modules(patlab_base PUBLIC absl_strings absl_flat_hash_map)

# Used as headers only.
find_package(tomlplusplus REQUIRED)

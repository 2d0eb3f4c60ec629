# It is loaded into other people's programs, so it needs no C++ library and exports only what it wraps.
patlab_sources(sources)
add_library(patlab-preload MODULE ${sources})
target_include_directories(patlab-preload PRIVATE ..)
target_compile_options(patlab-preload PRIVATE -fno-exceptions -fno-builtin -fvisibility=hidden
                                              -ftls-model=initial-exec -fno-plt)
target_link_libraries(patlab-preload PRIVATE PkgConfig::ust)
# An auxiliary library comes before libc in the search order, as if it had been preloaded too.
# This one keeps close() and fclose() off the tracer's descriptors.
target_link_options(patlab-preload PRIVATE LINKER:--auxiliary=liblttng-ust-fd.so.1 LINKER:-z,now)
patlab_resource_target(patlab-preload)

if(PATLAB_TESTS)
  patlab_tool(preload_subject subject_tool.cc)
  target_compile_options(preload_subject PRIVATE -O0 -fno-builtin)
  # A sanitizer would replace the very functions that the library wraps.
  foreach(target IN ITEMS patlab-preload preload_subject)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
  patlab_checks(preload patlab::model)
  add_dependencies(patlab_preload_test patlab-preload preload_subject)
endif()

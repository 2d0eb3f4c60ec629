patlab_sources(sources)
add_library(patlab_testing STATIC EXCLUDE_FROM_ALL ${sources})
target_precompile_headers(patlab_testing REUSE_FROM product_headers)
target_link_libraries(patlab_testing PUBLIC patlab::trace)
set_source_files_properties(paths.cc PROPERTIES COMPILE_DEFINITIONS "PATLAB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

patlab_tool(make-trace make_trace_tool.cc patlab_testing)
add_dependencies(benchmarks make-trace)

# Links only with clang; ci/fuzz/run builds it in a tree of its own.
patlab_tool(fuzz-parsers parsers_fuzz.cc patlab_testing -fsanitize=fuzzer)

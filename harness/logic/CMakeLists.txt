patlab_library(logic patlab::model)

find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)
target_link_libraries(patlab_logic PRIVATE "${CSV_LIBRARY}")

# Links only with clang; ci/fuzz/run builds it in a tree of its own. It does without the model.
patlab_sources(fuzzed)
list(FILTER fuzzed EXCLUDE REGEX "(facts|resolver|trace_check)\\.cc$")
patlab_tool(fuzz-specs "spec_fuzz.cc;${fuzzed}" patlab::trace "${CSV_LIBRARY}" -fsanitize=fuzzer)

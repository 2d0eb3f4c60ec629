patlab_library(logic patlab::model)

find_library(CSV_ARCHIVE libcsv.a REQUIRED)
target_link_libraries(patlab_logic PRIVATE "${CSV_ARCHIVE}")

# Links only with clang; ci/fuzz/run builds it in a tree of its own. It does without the model.
patlab_sources(fuzzed)
list(FILTER fuzzed EXCLUDE REGEX "(facts|resolver|trace_check)\\.cc$")
add_executable(fuzz-specs EXCLUDE_FROM_ALL spec_fuzz.cc ${fuzzed})
target_link_libraries(fuzz-specs PRIVATE patlab::trace "${CSV_ARCHIVE}" -fsanitize=fuzzer)
set_target_properties(fuzz-specs PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

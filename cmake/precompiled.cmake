# Parsing the same library headers is about half of the build, so they are compiled once for the product and
# once for the tests. Lint runs without them, and so finds any include that a file forgot.
set(common_headers
    <algorithm> <array> <atomic> <charconv> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <random> <set> <span> <sstream> <string> <thread> <unordered_map> <vector>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h> <fmt/format.h> <nlohmann/json.hpp>)
file(CONFIGURE OUTPUT empty.cc CONTENT "")

function(patlab_precompile name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
  target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE ${common_headers} ${ARGN})
endfunction()

patlab_precompile(product_headers)
if(PATLAB_TESTS)
  patlab_precompile(test_headers <gmock/gmock.h>)
  target_compile_options(test_headers PRIVATE -O0)
  target_link_libraries(test_headers PRIVATE GTest::gmock)
endif()

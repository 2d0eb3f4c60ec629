# Parsing the same library headers is about half of the build, so they are compiled once for the product and
# once for the tests. Lint runs without them, and so finds any include that a file forgot.
set(common_headers
    <algorithm> <array> <atomic> <charconv> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <random> <set> <span> <sstream> <string> <thread> <unordered_map> <vector>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h> <fmt/format.h> <nlohmann/json.hpp>)
file(CONFIGURE OUTPUT empty.cc CONTENT "")
foreach(kind IN ITEMS product test)
  add_library(${kind}_headers OBJECT EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cc")
  target_link_libraries(${kind}_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(${kind}_headers PRIVATE ${common_headers})
endforeach()
target_compile_options(test_headers PRIVATE -O0)
target_link_libraries(test_headers PRIVATE GTest::gmock)
target_precompile_headers(test_headers PRIVATE <gmock/gmock.h>)

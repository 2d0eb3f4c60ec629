patlab_library(stats patlab::base)

find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(patlab_stats PRIVATE Eigen3::Eigen)

add_executable(time-arima EXCLUDE_FROM_ALL time_arima_tool.cc)
target_link_libraries(time-arima PRIVATE patlab::stats)
set_target_properties(time-arima PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(benchmarks time-arima)

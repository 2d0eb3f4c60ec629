patlab_library(stats patlab::base)

find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(patlab_stats PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)

if(PATLAB_TESTS)
  patlab_tool(time-arima time_arima_tool.cc patlab::stats)
  add_dependencies(benchmarks time-arima)
endif()

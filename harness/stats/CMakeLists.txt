patlab_library(stats patlab::base)

find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(patlab_stats PRIVATE Eigen3::Eigen)

# A project of its own, on an installed patlab.
cmake_minimum_required(VERSION 3.25)
project(swamping LANGUAGES CXX)

find_package(patlab REQUIRED)
add_executable(swamping swamping.cc)
target_link_libraries(swamping PRIVATE patlab::detect)

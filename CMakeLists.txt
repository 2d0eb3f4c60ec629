cmake_minimum_required(VERSION 3.25)
project(patlab VERSION 0.1.0 LANGUAGES CXX)

option(PATLAB_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
endif()
find_program(CCACHE ccache)
if(CCACHE)
  # Without these, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_SLOPPINESS=pch_defines,time_macros" "${CCACHE}")
endif()

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${PATLAB_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)

# The build tree has the installed layout, so the program finds its resources the same way in both.
set(PATLAB_RESOURCE_DIR "${PROJECT_BINARY_DIR}/lib/patlab")
file(MAKE_DIRECTORY "${PATLAB_RESOURCE_DIR}")
foreach(folder IN ITEMS oracles specs models kmod traces)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PATLAB_RESOURCE_DIR}/${folder}" SYMBOLIC)
endforeach()
file(CREATE_LINK bin/patlab "${PROJECT_BINARY_DIR}/patlab" SYMBOLIC)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

enable_testing()
include(cmake/archives.cmake)
include(cmake/precompiled.cmake)
include(cmake/folders.cmake)
# Ninja starts the jobs of this file first.
add_custom_target(guest COMMAND prepare-guest USES_TERMINAL)
add_subdirectory(harness)
add_subdirectory(workloads)
add_subdirectory(examples)

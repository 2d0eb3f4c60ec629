# What `cmake --install` adds to the programs and their resources: the manual, and the libraries up to detect/.
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/patlab)
foreach(folder IN ITEMS base trace model stats logic analysis detect)
  install(TARGETS patlab_${folder} patlab_${folder}_api EXPORT patlab INCLUDES DESTINATION ${headers})
  install(DIRECTORY harness/${folder} DESTINATION ${headers} FILES_MATCHING PATTERN *.h
          REGEX "(test|testing)\\.h$" EXCLUDE)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(patlab-config-version.cmake COMPATIBILITY SameMinorVersion)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/patlab)
install(EXPORT patlab NAMESPACE patlab:: FILE patlab-targets.cmake DESTINATION ${package})
install(FILES cmake/patlab-config.cmake "${PROJECT_BINARY_DIR}/patlab-config-version.cmake" DESTINATION ${package})

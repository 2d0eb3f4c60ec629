# `make package`: one .deb, for the Debian release that builds it.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The patlab authors")
set(CPACK_PACKAGE_DESCRIPTION
    "patlab induces performance patterns in a throwaway virtual machine, records
them with LTTng and perf, and checks that its detectors name the right
culprit. The same detectors diagnose your own traces.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# The packages that ci/packages/NAME.txt lists.
function(patlab_debian_list result name)
  file(STRINGS "${PROJECT_SOURCE_DIR}/ci/packages/${name}.txt" names REGEX "^[^#]")
  list(JOIN names ", " names)
  set(${result} "${names}" PARENT_SCOPE)
endfunction()
patlab_debian_list(CPACK_DEBIAN_PACKAGE_DEPENDS run)
patlab_debian_list(CPACK_DEBIAN_PACKAGE_RECOMMENDS library)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lttng-tools, lttng-modules-dkms")
include(CPack)

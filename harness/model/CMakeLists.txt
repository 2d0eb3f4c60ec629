patlab_library(model patlab::trace)

# This release's archive lacks some of its own functions.
pkg_check_modules(incomplete_dw QUIET libdw=0.192)
if(incomplete_dw_FOUND)
  set(PATLAB_ARCHIVES OFF)
endif()
# libseccomp is only for the names of system calls, which perf and ftrace give as numbers.
patlab_link_modules(patlab_model PRIVATE libseccomp libdw)

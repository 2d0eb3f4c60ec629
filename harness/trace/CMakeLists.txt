pkg_check_modules(TRACECMD REQUIRED libtracecmd libtraceevent libtracefs)
patlab_library(trace patlab::base)
patlab_link_archives(patlab_trace PUBLIC libzstd)
target_include_directories(patlab_trace SYSTEM PRIVATE ${TRACECMD_INCLUDE_DIRS})

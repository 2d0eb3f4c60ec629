pkg_check_modules(late REQUIRED QUIET libarchive libtracecmd libtraceevent libtracefs)
patlab_library(trace patlab::base)
patlab_link_modules(patlab_trace PUBLIC libzstd)
target_include_directories(patlab_trace SYSTEM PRIVATE ${late_INCLUDE_DIRS})

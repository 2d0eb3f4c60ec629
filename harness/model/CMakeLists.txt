patlab_library(model patlab::trace)

# libseccomp is only for the names of system calls, which perf and ftrace give as numbers.
patlab_link_archives(patlab_model PRIVATE libseccomp libdw)

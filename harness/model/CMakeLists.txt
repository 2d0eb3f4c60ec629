patlab_library(model patlab::trace)

# libseccomp is only for the names of system calls, which perf and ftrace give as numbers.
patlab_link_modules(patlab_model PRIVATE libseccomp libdw)

pkg_check_modules(lttng_ctl REQUIRED IMPORTED_TARGET lttng-ctl)
patlab_library(record patlab::analysis PkgConfig::lttng_ctl)

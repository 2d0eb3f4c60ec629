patlab_library(analysis SELF_REGISTERING patlab::logic patlab::stats)

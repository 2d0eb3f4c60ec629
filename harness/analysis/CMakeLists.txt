patlab_library(analysis SELF_REGISTERING patlab::model patlab::stats)

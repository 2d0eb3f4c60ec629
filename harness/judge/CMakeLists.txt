patlab_library(judge SELF_REGISTERING patlab::detect patlab::logic)
patlab_link_archives(patlab_judge PRIVATE libxxhash)

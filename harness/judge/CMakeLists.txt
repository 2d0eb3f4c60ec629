patlab_library(judge SELF_REGISTERING patlab::detect patlab::logic)
patlab_link_modules(patlab_judge PRIVATE libxxhash)

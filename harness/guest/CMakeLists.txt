patlab_library(guest patlab::record)
patlab_link_archives(patlab_guest PRIVATE libxxhash)

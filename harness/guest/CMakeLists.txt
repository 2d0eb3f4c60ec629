patlab_library(guest patlab::record)
patlab_link_modules(patlab_guest PRIVATE libxxhash)
patlab_tool(prepare-guest prepare_tool.cc patlab::guest)

# Each shared library adds to the start of every command, so the programs link archives. libarchive and
# libtracecmd need a dozen others, and are loaded by the commands that use them (base/late_library.h).

# Links the archives of these pkg-config modules, and of what they need.
function(patlab_link_archives target scope)
  string(MAKE_C_IDENTIFIER "${ARGN}" found)
  pkg_check_modules(${found} REQUIRED QUIET ${ARGN})
  set(names ${${found}_STATIC_LIBRARIES})
  list(REMOVE_ITEM names dl m pthread rt)
  list(TRANSFORM names REPLACE "(.+)" "-l:lib\\1.a")
  target_link_libraries(${target} ${scope} ${names})
endfunction()

# For a program that then needs no library but C's.
function(patlab_self_contained target)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,pack-relative-relocs)
endfunction()

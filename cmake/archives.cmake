# Each shared library adds to the start of every command, so the programs link archives. libarchive and
# libtracecmd need a dozen others, and are loaded by the commands that use them (base/late_library.h).
if(EXISTS /etc/debian_version)
  set(on_debian ON)
endif()
option(PATLAB_ARCHIVES "Link libraries as archives, which few distributions but Debian ship" ${on_debian})

# Links these pkg-config modules.
function(patlab_link_modules target scope)
  string(MAKE_C_IDENTIFIER "${ARGN}" found)
  pkg_check_modules(${found} REQUIRED QUIET ${ARGN})
  set(names ${${found}_LINK_LIBRARIES})
  if(PATLAB_ARCHIVES)
    set(names ${${found}_STATIC_LIBRARIES})
    list(REMOVE_ITEM names atomic dl m pthread rt)
    list(TRANSFORM names REPLACE "(.+)" "-l:lib\\1.a")
  endif()
  target_link_libraries(${target} ${scope} ${names})
  target_include_directories(${target} SYSTEM ${scope} ${${found}_INCLUDE_DIRS})
endfunction()

# For a program that then needs no library but C's.
function(patlab_self_contained target)
  if(PATLAB_ARCHIVES)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,pack-relative-relocs)
  endif()
endfunction()

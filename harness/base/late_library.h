#pragma once

#include <dlfcn.h>

#include "base/error.h"

namespace patlab {

// A shared library that is loaded when it is first needed, and stays.
class LateLibrary {
 public:
  explicit LateLibrary(const char* soname) : handle_(dlopen(soname, RTLD_NOW)) {
    if (handle_ == nullptr) fail("{}", dlerror());
  }

  // Null if it is missing.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  Function* get(const char* name) const {
    if (find<Function>(name) == nullptr) fail("{}", dlerror());
    return find<Function>(name);
  }

 private:
  void* handle_;
};

}  // namespace patlab

// In a class derived from LateLibrary: a member to call in place of the function that a header declares.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define PATLAB_LATE(function) decltype(&::function) function = get<decltype(::function)>(#function)

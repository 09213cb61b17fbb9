// The pointers through which one loaded library calls into others. Each format
// of library has a file that defines `findImport` and `resolveImport`.
#pragma once

#include "core/support.h"

#if !defined(__LP64__) || !(defined(__ELF__) || defined(__APPLE__))
#error "only 64-bit ELF and Mach-O libraries can be read"
#endif

#include <dlfcn.h>

namespace ext {

struct ImportSlot {
  void **pointer;
  /// Whether the loader has protected its page.
  bool isReadOnly;
};

/// Where the library that holds `address` keeps the function `symbol`.
SmallVector<ImportSlot> findImport(const void *address, StringRef symbol);

/// The function `symbol` as the library that holds `address` sees it, or null.
/// Ask before changing its slots.
void *resolveImport(const void *address, const char *symbol);

/// The same, from only that library and those that it depends on.
inline void *findInDependencies(const void *address, const char *symbol) {
  Dl_info info;
  void *library = dladdr(address, &info)
                      ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
  return library ? dlsym(library, symbol) : nullptr;
}

} // namespace ext

// What only the system's own libraries can say of the current thread.
#pragma once

#include <cstddef>
#include <cxxabi.h>
#include <pthread.h>

namespace ext {

#ifdef __GLIBCXX__
/// What `pthread_exit` throws to unwind its thread.
using ThreadExit = abi::__forced_unwind;
#else
/// Never thrown: on macOS, `pthread_exit` does not unwind.
struct ThreadExit {};
#endif

/// It grows down, towards `lowest`.
struct ThreadStack {
  const char *lowest = nullptr;
  size_t size = 0;
};

/// Empty if the system does not tell.
inline ThreadStack currentStack() {
#ifdef __APPLE__
  size_t size = pthread_get_stacksize_np(pthread_self());
  auto *end = static_cast<char *>(pthread_get_stackaddr_np(pthread_self()));
  return {end - size, size};
#else
  void *lowest = nullptr;
  size_t size = 0;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  return {static_cast<char *>(lowest), size};
#endif
}

} // namespace ext

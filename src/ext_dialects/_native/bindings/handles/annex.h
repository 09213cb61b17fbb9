// State for stock objects, kept beside them.
#pragma once

#include "bindings/handles/classes.h"

namespace ext {

/// What we keep for each instance of a stock class that has no room for it.
template <typename T, typename State> class Annex {
public:
  static void install() { beforeDealloc<T, drop>(classOf<T>()); }

  /// Null for an instance that was made before this module was imported.
  static State *find(nb::handle object) {
    auto it = states.find(peek<T>(object, type()));
    return it == states.end() ? nullptr : &it->second;
  }
  static void set(nb::handle object, State state) {
    states.try_emplace(nb::inst_ptr<T>(object), std::move(state));
  }

private:
  static PyTypeObject *type() {
    static PyTypeObject *type = classOf<T>();
    return type;
  }
  static void drop(T &object) {
    auto it = states.find(&object);
    if (it == states.end())
      return;
    // Releasing a handle may destroy more of these.
    State released = std::move(it->second);
    states.erase(it);
  }

  static inline auto &states = *new DenseMap<T *, State>;
};

} // namespace ext

// Reaches a private member, which an explicit instantiation may name. The build
// fails if the member is renamed or retyped.
#pragma once

/// Defines `name(object)`, which gives `object.member`.
#define EXT_PRIVATE_MEMBER(name, Class, Type, member)                          \
  namespace {                                                                  \
  inline Type Class::*name##Member(Class *);                                   \
  template <typename, auto> struct name##Access;                               \
  template <auto pointer> struct name##Access<Class, pointer> {                \
    friend Type Class::*name##Member(Class *) { return pointer; }              \
  };                                                                           \
  template struct name##Access<Class, &Class::member>;                         \
  inline Type &name(Class &object) { return object.*name##Member(&object); }   \
  }

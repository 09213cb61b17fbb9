// How one attribute or type is written, given what is known about it.
#pragma once

#include "core/ir/parametric.h"

namespace ext {

/// Mirrors `ext_dialects.assembly.styles.Style`.
struct Style {
  enum class Kind {
    Plain,
    /// Without its type, which is `type`.
    Typed,
    /// A TypeAttr, as its type.
    Type,
    /// A string, as `@name`.
    Symbol,
    /// One of `cases`.
    Keyword,
    /// Some of `cases`, with bars between.
    Flags,
    /// A dense array of `type`, as `[1, 2]`.
    DenseArray,
    /// An array of `element`, with and without brackets.
    List,
    BareList,
    /// A unit attribute, which the keyword before it stands for.
    Implied
  };

  /// If `optional` and the text has none, leaves `result` null.
  ParseResult parse(AsmParser &parser, Attribute &result, bool optional) const;
  ParseResult parse(AsmParser &parser, Type &result, bool optional) const;
  void print(AsmPrinter &printer, Attribute attr) const;
  void print(AsmPrinter &printer, Type type) const;

  /// Whether `parse` reads back what `print` writes.
  bool fits(Attribute attr) const {
    auto typed = kind == Kind::Typed ? dyn_cast<TypedAttr>(attr) : TypedAttr();
    return kind != Kind::Typed || (typed && typed.getType() == type);
  }

  Kind kind = Kind::Plain;
  Type type;
  /// The characters that it can begin with; empty if that is not known.
  std::string starts;
  std::vector<std::pair<std::string, Attribute>> cases;
  /// The class whose members are written without their dialect and name.
  const ParametricDefinition *stripped = nullptr;
  std::shared_ptr<Style> element;
};

/// The first character of the next token.
inline char peekCharacter(AsmParser &parser) {
  return *parser.getCurrentLocation().getPointer();
}

} // namespace ext

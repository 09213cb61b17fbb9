// How one attribute or type is written, given what is known about it.
#pragma once

#include "core/assembly/lookahead.h"
#include "core/assembly/raw_text.h"

namespace ext {

EXT_ENUM(StyleKind, Plain,
         /// Without its type, which is `type`.
         Typed,
         /// A TypeAttr, as its type.
         Type,
         /// A string, as `@name`.
         Symbol,
         /// One of `cases`.
         Keyword,
         /// Some of `cases`, with `separator` between.
         Flags,
         /// A dense array of `type`, as `[1, 2]`.
         DenseArray,
         /// An array of `element`, with and without brackets.
         List, BareList,
         /// A unit attribute, which the keyword before it stands for.
         Implied)

/// Made from an `ext_dialects.assembly.styles.Style`.
struct Style {
  using Kind = StyleKind;

  /// If `optional` and the text has none, leaves `result` null. A bare list is
  /// left to the format, which knows what comes after it.
  ParseResult parse(AsmParser &parser, Attribute &result, bool optional) const;
  ParseResult parse(AsmParser &parser, Type &result, bool optional) const;
  /// The attribute must fit.
  void print(AsmPrinter &printer, Attribute attr) const;
  void print(AsmPrinter &printer, Type type) const;

  /// Whether `parse` reads back what `print` writes.
  bool fits(Attribute attr) const;
  /// Whether it would also read a colon after that, as the start of a type.
  bool takesColon(Attribute attr) const;

  Kind kind = Kind::Plain;
  Type type;
  /// How it can begin; nothing if that is left to MLIR.
  std::optional<Start> start;
  /// A number must not wrap or overflow.
  bool isExact = false;
  /// It is the parameter of a type or attribute.
  bool isParameter = false;
  /// Names the field in errors.
  std::string label;
  std::vector<std::pair<std::string, Attribute>> cases;
  std::string separator;
  /// How many of `cases`, from the first, a combination of flags is printed
  /// with.
  size_t numPrinted = 0;
  /// As `stripped`, for a class of another dialect.
  std::shared_ptr<NameStripper> foreign;
  /// The class whose members are written without their dialect and name. With
  /// `cases`, they are those of its one parameter.
  const ParametricDefinition *stripped = nullptr;
  std::shared_ptr<Style> element;
};

} // namespace ext

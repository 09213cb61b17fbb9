// An assembly format that Python has checked, and its parser and printer.
#pragma once

#include "core/assembly/style.h"
#include "core/ir/op_definition.h"

namespace ext {

class Sketch;
struct Element;
struct Format;

/// A token that a literal can be, other than a keyword.
struct Punctuation {
  /// Null for anything else.
  static const Punctuation *lookup(StringRef spelling);

  StringRef spelling;
  ParseResult (AsmParser::*parse)();
  ParseResult (AsmParser::*parseOptional)();
};

/// What has been read of one op, type or attribute.
struct Parsed {
  Parsed(const Format &format, AsmParser &parser, OpAsmParser *opParser,
         NamedAttrList *attributes);
  ~Parsed();

  /// Where one field's entries lie in the lists below.
  struct Slot {
    Segment values = {}, types = {};
  };

  ParseResult parse(ArrayRef<Element> elements);
  /// False if the text does not go on with `key`, where one token cannot tell.
  bool mayMatch(const Key &key) const {
    return key.size() < 2 || matches(key, nextToken(parser));
  }
  /// Reads the comma before more of a list or a struct, if there is more.
  bool goesOn(const Element &element) const;
  void setAttr(const Element &element, Attribute attr);
  Attribute getAttr(unsigned slot) const { return attrs[slot]; }
  Attribute getAttrOrDefault(unsigned slot) const;
  /// Whether the next token belongs to whatever comes after.
  bool isAtEnd() const;

  const Format &format;
  AsmParser &parser;
  // Both are null for a type or an attribute.
  OpAsmParser *const opParser;
  NamedAttrList *const attributes;
  /// Where the text of a type or attribute ends, if that is known.
  const char *end = nullptr;

  SmallVector<Slot, 12> slots;
  SmallVector<OpAsmParser::UnresolvedOperand, 4> operands;
  SmallVector<Type, 8> types;
  SmallVector<std::unique_ptr<Region>, 2> regions;
  SmallVector<Block *, 2> successors;

private:
  SmallVector<Attribute, 12> attrs{slots.size()};
};

/// The op, or the parameters of the type or attribute, being printed.
struct Subject {
  Attribute getAttr(const Element &element) const;
  Segment getSegment(const Element &element) const;
  TypeRange getTypes(const Element &element) const;
  /// What `attr-dict` or `prop-dict` shows.
  NamedAttrList getDictionary(const Element &element) const;

  // Each asks the forms of the elements.
  bool anyPresent(ArrayRef<Element> elements) const;
  bool saysAll(ArrayRef<Element> elements, bool &isUnusual) const;
  void print(ArrayRef<Element> elements) const;

  /// Prints what comes before the element's entry of that index.
  void separate(const Element &element, size_t index = 0) const;
  /// Notes in the sketch what the parser would go on to read as part of it.
  void forbidTails(const Element &element) const;

  const Format &format;
  AsmPrinter *printer;
  // Both are null for a type or an attribute.
  OpAsmPrinter *opPrinter;
  Operation *op;
  ArrayRef<Attribute> parameters;
  /// Every optional group is printed, which may make clear which is which.
  bool writesDefaults = false;
  /// The printer, if this is only a trial.
  Sketch *sketch = nullptr;
  /// By slot, where they vary. Finding one checks the op's layout all over.
  mutable SmallVector<std::optional<Segment>, 8> segments = {};
};

/// What one kind of element does. A subclass has one static instance, which
/// Python knows as the member `name` of the enum `Form`.
struct Form {
  explicit Form(StringRef name) : name(name) { all().push_back(this); }
  static std::vector<const Form *> &all();

  /// If `optional`, it begins a group, and reads nothing unless the text has
  /// it.
  virtual ParseResult parse(Parsed &, const Element &, bool optional) const = 0;
  virtual void print(const Subject &, const Element &) const = 0;

  /// Works out what it can before the format is first used.
  virtual void prepare(Format &, Element &) const {}
  /// Whether leaving it out would lose something.
  virtual bool isPresent(const Subject &, const Element &) const;
  virtual bool printsNothing(const Subject &, const Element &) const {
    return false;
  }
  /// Whether its text says all that there is. Sets `isUnusual` if it is printed
  /// in a way that the analysis of the format did not reckon with. Asked only
  /// if some element's `prepare` has set `mayOmit`.
  virtual bool saysAll(const Subject &, const Element &, bool &isUnusual) const;
  /// Prints it to the subject's sketch, with what the parser looks for around
  /// it.
  virtual void sketch(const Subject &, const Element &) const;

  const StringRef name;

protected:
  ~Form() = default;
};

// Those that other code must tell from the rest.
extern const Form &literalForm, &whitespaceForm, &attributeForm, &valuesForm,
    &typesForm, &customForm;

/// Made from an `ext_dialects.assembly.elements.Element`.
struct Element {
  bool is(const Form &other) const { return form == &other; }
  Arity getArity() const { return field ? field->arity : Arity::Variadic; }

  const Form *form;
  std::string text;
  /// A space comes first, if it prints anything.
  bool space = false;
  /// For a custom directive: a space comes first if it begins with a word.
  bool followsWord = false;
  /// An argument of a custom directive that was parsed before it.
  bool isRef = false;
  /// The text may end before it.
  bool isTrailing = false;
  /// What tells the parser that it is there, and that a list or struct goes on.
  /// The parser looks ahead for one that is longer than a token.
  Key key, more;
  /// For a struct.
  bool mayPrecedeWord = false;
  /// What else would be read as part of it, if it came next.
  std::vector<Key> tails;
  /// For a literal: its text with the space, and its token.
  std::string spaced;
  const Punctuation *punctuation = nullptr;

  /// Null if it stands for all fields of `fieldKind`.
  const Field *field = nullptr;
  FieldKind fieldKind = FieldKind::Attribute;
  unsigned slot = 0;
  Style style;

  std::vector<Element> children;
  /// For a group: what decides on `children`, and what stands in for them.
  std::vector<Element> anchors, otherwise;

  std::function<ParseResult(Parsed &, const Element &, bool optional)> parseFn;
  std::function<void(const Subject &, const Element &)> printFn;
};

EXT_ENUM(TypeOrigin, Written, Constraint, Function, Field, Copy)

/// Where the parser gets the types of a field.
struct TypeSource {
  TypeOrigin origin;
  /// The field whose type it shares.
  const Field *model = nullptr;
  TypeCopy copy = {};
};

struct Format {
  /// The slots of all operands, all results and so on follow the fields'.
  unsigned slotOfAll(FieldKind kind) const {
    return fields.size() + unsigned(kind);
  }
  unsigned slotOf(const Field *field) const { return field - fields.data(); }

  ArrayRef<Field> fields;
  std::vector<Element> elements;
  /// See `ext_dialects.assembly.ambiguity.Ambiguity`.
  bool isAmbiguous = false;
  std::vector<Start> endStarts;

  // The rest is for ops.
  const DynamicOpDefinition *definition = nullptr;
  /// One for each field.
  std::vector<TypeSource> typeSources;
  /// A constraint may allow other types than the one that it builds.
  bool checksInference = false;
  /// Calls `infer_return_types` for operands of these types.
  std::function<LogicalResult(TypeRange, DictionaryAttr, Location,
                              SmallVectorImpl<Type> &)>
      inferFn;
  /// An empty region stands for one with an empty block.
  bool singleBlock = false;
  /// The op that ends each region unless another is written; may be empty.
  std::string terminator;
  /// False while printing must not call Python; null if it never does.
  bool (*canCallPython)() = nullptr;

  // Worked out by `attachFormat`.
  /// The attributes that the dictionaries leave out.
  SmallVector<StringAttr> elided;
  bool allValues[numFieldKinds] = {}, allTypes[numFieldKinds] = {};
  bool hasPropDict = false, bindsVariables = false;
  /// Whether the printer has anything to check of the types, and of the rest.
  bool infersTypes = false, mayOmit = false;
};

void attachFormat(DynamicOpDefinition &definition, Format format);
void attachFormat(ParametricDefinition &definition, Format format);

/// Whether the format's text would be read back as the same thing.
bool canPrintOp(const Subject &subject);
bool canPrintParameters(const Subject &subject, StringRef mnemonic);

/// Fills in `state` from what has been read, inferring the types that were not.
ParseResult resolve(Parsed &parsed, OperationState &state);

using ResultNamesFn = std::function<void(Operation *, OpAsmSetValueNameFn)>;
void attachResultNames(DynamicOpDefinition &definition, ResultNamesFn fn);
/// One name for each result field; an empty one suggests none.
void attachResultNames(DynamicOpDefinition &definition,
                       std::vector<std::string> names);

} // namespace ext

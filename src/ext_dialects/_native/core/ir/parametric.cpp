#include "core/ir/parametric.h"

#include "core/ir/dialect.h"
#include "core/ir/numbers.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/AttributeSupport.h"
#include "mlir/IR/TypeSupport.h"

namespace ext {
namespace {

template <typename Base> struct Storage : Base {
  using KeyTy = std::pair<const ParametricDefinition *, ArrayRef<Attribute>>;

  Storage(KeyTy key) : key(key) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  static llvm::hash_code hashKey(const KeyTy &key) {
    return llvm::hash_value(key.second);
  }
  static Storage *construct(StorageUniquer::StorageAllocator &allocator,
                            const KeyTy &key) {
    return new (allocator.allocate<Storage>())
        Storage({key.first, allocator.copyInto(key.second)});
  }

  KeyTy key;
};

struct ParametricType : Type {
  using ImplType = Storage<TypeStorage>;
  using Type::Type;
};
struct ParametricAttr : Attribute {
  using ImplType = Storage<AttributeStorage>;
  using Attribute::Attribute;
};

const Storage<TypeStorage>::KeyTy &keyOf(Entity entity) {
  if (auto type = dyn_cast<Type>(entity))
    return static_cast<ParametricType::ImplType *>(type.getImpl())->key;
  return static_cast<ParametricAttr::ImplType *>(
             cast<Attribute>(entity).getImpl())
      ->key;
}

template <typename T>
void walkParameters(T entity, function_ref<void(Attribute)> visit,
                    function_ref<void(Type)>) {
  for (Attribute parameter : keyOf(entity).second)
    if (!isAbsent(parameter))
      visit(parameter);
}

template <typename T>
T replaceParameters(T entity, ArrayRef<Attribute> present, ArrayRef<Type>) {
  SmallVector<Attribute, 4> parameters;
  for (Attribute old : keyOf(entity).second)
    parameters.push_back(isAbsent(old) ? old : present.consume_front());
  return cast<T>(keyOf(entity).first->getUnchecked(parameters));
}

void decompose(Entity entity, SmallVectorImpl<Entity> &parameters) {
  llvm::append_range(parameters,
                     llvm::map_range(keyOf(entity).second, toEntity));
}

Entity compose(const Constraint &constraint, MLIRContext *context,
               ArrayRef<Entity> parameters) {
  StringRef label = constraint.name;
  std::string error;
  return ParametricDefinition::lookup(context, label.front() == '!',
                                      label.drop_front())
      ->get(llvm::map_to_vector(parameters, toAttribute), error);
}

} // namespace

const Family ParametricDefinition::family = {"", nullptr, {decompose, compose}};

ParametricDefinition::ParametricDefinition(PythonDialect &dialect, bool isType,
                                           StringRef mnemonic)
    : dialect(dialect), isType(isType), mnemonic(mnemonic),
      name((dialect.getNamespace() + "." + mnemonic).str()),
      typeID(internTypeID(isType ? "type" : "attribute", name)) {}

void ParametricDefinition::registerInContext(detail::InterfaceMap interfaces) {
  MLIRContext *context = dialect.getContext();
  auto hasTrait = [](TypeID) { return false; };
  if (isType) {
    dialect.add(typeID,
                AbstractType::get(dialect, std::move(interfaces), hasTrait,
                                  walkParameters<Type>, replaceParameters<Type>,
                                  typeID, name));
    detail::TypeUniquer::registerType<ParametricType>(context, typeID);
  } else {
    dialect.add(typeID, AbstractAttribute::get(
                            dialect, std::move(interfaces), hasTrait,
                            walkParameters<Attribute>,
                            replaceParameters<Attribute>, typeID, name));
    detail::AttributeUniquer::registerAttribute<ParametricAttr>(context,
                                                                typeID);
  }
}

ParametricDefinition *ParametricDefinition::lookup(Entity entity) {
  auto type = dyn_cast<Type>(entity);
  Dialect &dialect =
      type ? type.getDialect() : cast<Attribute>(entity).getDialect();
  return PythonDialect::lookup(&dialect)
             ? const_cast<ParametricDefinition *>(keyOf(entity).first)
             : nullptr;
}

ParametricDefinition *ParametricDefinition::lookup(MLIRContext *context,
                                                   bool isType,
                                                   StringRef name) {
  auto [dialectName, mnemonic] = name.split('.');
  PythonDialect *dialect = PythonDialect::lookup(dialectName, context);
  return dialect ? dialect->findParametric(isType, mnemonic) : nullptr;
}

ArrayRef<Attribute> ParametricDefinition::getParameters(Entity entity) {
  return keyOf(entity).second;
}

Entity
ParametricDefinition::getUnchecked(ArrayRef<Attribute> parameters) const {
  MLIRContext *context = dialect.getContext();
  if (isType)
    return Type(detail::TypeUniquer::getWithTypeID<ParametricType>(
        context, typeID, this, parameters));
  return Attribute(detail::AttributeUniquer::getWithTypeID<ParametricAttr>(
      context, typeID, this, parameters));
}

Entity ParametricDefinition::get(ArrayRef<Attribute> parameters,
                                 std::string &error) const {
  auto fail = [&](const std::string &reason) {
    error = format("'{0}' {1}", label(), reason);
    return Entity();
  };
  if (!fields)
    return fail("is not fully loaded");
  if (parameters.size() != fields->size())
    return fail(format("expected {0}, but got {1}",
                       counted(fields->size(), "parameter"),
                       parameters.size()));
  Solutions solutions;
  for (auto [field, parameter] : llvm::zip(*fields, parameters))
    if (isAbsent(parameter)
            ? field.arity != Arity::Optional
            : !field.constraint->check(toEntity(parameter), solutions))
      return fail(format(
          "parameter '{0}' {1}", field.name,
          field.constraint->explain(toEntity(parameter), solutions.front())));
  Entity entity = getUnchecked(parameters);
  if (verifyFn)
    if (std::string reason = verifyFn(entity); !reason.empty())
      return fail(reason);
  return entity;
}

Entity ParametricDefinition::read(SmallVector<Attribute> parameters,
                                  std::optional<uint64_t> version,
                                  std::string &error) const {
  if (version && !(error = acceptVersion(dialect, *version)).empty())
    return {};
  if (!fields)
    return get(parameters, error);
  bool isOld = version && *version != dialect.versioning->current;
  while (!isOld && parameters.size() < fields->size() &&
         (*fields)[parameters.size()].defaultValue)
    parameters.push_back((*fields)[parameters.size()].defaultValue);
  return dialect.versioning && Run::thread().savedVersions
             ? getUnchecked(parameters)
             : get(parameters, error);
}

ParseResult
ParametricDefinition::parseList(AsmParser &parser, bool hasVersion,
                                SmallVectorImpl<Attribute> &parameters) const {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::OptionalLessGreater, [&] {
        if (!hasVersion && parameters.size() == typeIndex)
          parameters.emplace_back();
        const char *text = parser.getCurrentLocation().getPointer();
        size_t index = parameters.size();
        if (succeeded(parser.parseOptionalQuestion())) {
          parameters.push_back(absentParameter(parser.getContext()));
          return success();
        }
        return failure(parseParameter(parser, parameters.emplace_back()) ||
                       (!hasVersion && fields && index < fields->size() &&
                        (*fields)[index].isExact &&
                        checkExact((*fields)[index].name, parser, text,
                                   parameters.back())));
      });
}

/// MLIR writes no type after an attribute whose type is `none`.
Type ParametricDefinition::typeIfUnwritten() const {
  const Constraint &constraint = *(*fields)[*typeIndex].constraint;
  Type none = NoneType::get(dialect.getContext());
  Solutions solutions;
  return constraint.check(none, solutions)
             ? none
             : constraint.buildType(dialect.getContext(), Solutions());
}

Entity ParametricDefinition::parse(AsmParser &parser, const char *end,
                                   bool isGeneric, Type type) const {
  SmallVector<Attribute> parameters;
  std::optional<uint64_t> version;
  auto next = [&] { return parser.getCurrentLocation().getPointer(); };
  auto hasMore = [&] { return next() < end; };
  if (isGeneric && hasMore() &&
      succeeded(parser.parseOptionalKeyword("version")) &&
      parser.parseInteger(version.emplace()))
    return {};
  if (parseFn && !isGeneric &&
              !(readsDefaultSyntax && (!hasMore() || *next() == '<'))
          ? failed(parseFn(parser, end, parameters))
          : (!end || hasMore()) &&
                parseList(parser, version.has_value(), parameters))
    return {};
  if (typeIndex && !version) {
    while (parameters.size() < *typeIndex &&
           (*fields)[parameters.size()].defaultValue)
      parameters.push_back((*fields)[parameters.size()].defaultValue);
    if (parameters.size() == *typeIndex)
      parameters.emplace_back();
    if (!type && !(type = typeIfUnwritten())) {
      parser.emitError(parser.getNameLoc(),
                       "expected a colon and a type after ")
          << label();
      return {};
    }
    if (parameters.size() > *typeIndex)
      parameters[*typeIndex] = TypeAttr::get(type);
  }
  // MLIR would skip the rest.
  if (end && hasMore() && (isGeneric || !readsToEnd)) {
    parser.emitError(parser.getCurrentLocation(), "expected no ")
        << (parameters.empty() ? "" : "more ") << "parameters";
    return {};
  }
  std::string error;
  Entity entity = read(std::move(parameters), version, error);
  if (!entity)
    parser.emitError(parser.getNameLoc(), error);
  return entity;
}

void ParametricDefinition::print(Entity entity, AsmPrinter &printer) const {
  ArrayRef<Attribute> parameters = getParameters(entity);
  bool hasVersion = printsVersion(dialect);
  if (hasVersion)
    printer << '"' << mnemonic << "\" version " << dialect.versioning->current;
  else if (!printFn)
    printer << mnemonic;
  else if (printFn(printer, parameters, /*withName=*/true))
    return;
  else
    printer.printString(mnemonic);
  SmallVector<Attribute, 4> written(parameters);
  if (!hasVersion && typeIndex && *typeIndex < written.size())
    written.erase(written.begin() + *typeIndex);
  while (!hasVersion && !written.empty() && isAbsent(written.back()))
    written.pop_back();
  if (written.empty())
    return;
  printer << '<';
  llvm::interleaveComma(written, printer, [&](Attribute each) {
    if (isAbsent(each))
      printer << '?';
    else
      printParameter(printer, each);
  });
  printer << '>';
}

bool holdsIntegerSet(Attribute attr) {
  if (auto array = dyn_cast<ArrayAttr>(attr))
    return llvm::any_of(array, holdsIntegerSet);
  if (auto entries = dyn_cast<DictionaryAttr>(attr))
    return llvm::any_of(entries, [](NamedAttribute entry) {
      return holdsIntegerSet(entry.getValue());
    });
  return isa<IntegerSetAttr>(attr);
}

bool isQuotedParameter(AsmParser &parser) {
  return std::strncmp(parser.getCurrentLocation().getPointer(), "affine_set \"",
                      12) == 0;
}

ParseResult parseParameter(AsmParser &parser, Attribute &result) {
  if (!isQuotedParameter(parser))
    return parser.parseAttribute(result);
  std::string text;
  return failure(parser.parseKeyword("affine_set") ||
                 parser.parseString(&text) ||
                 !(result = parseAttribute(text, parser.getContext())));
}

void printParameter(AsmPrinter &printer, Attribute attr) {
  if (!holdsIntegerSet(attr))
    return printer.printAttribute(attr);
  if (succeeded(printer.printAlias(attr)))
    return;
  printer << "affine_set ";
  printer.printString(toString(attr));
}

} // namespace ext

#include "bindings/rewrite/conversion.h"
#include "bindings/runtime/python_run.h"
#include "core/rewrite/to_llvm.h"

#include <nanobind/stl/shared_ptr.h>

namespace ext {
namespace {

/// The base of Python's TypeConverter, which keeps the callables. Only patterns
/// keep the native one, since a callable may refer to its converter.
struct TypeConverterBase {
  std::weak_ptr<const TypeConverter> cached;
  uint64_t contextId = 0;
  /// If set, it stands for this, which is of the context with that id.
  std::shared_ptr<BorrowedConverter> borrowed;
};

void addConversion(TypeConverter &converter, CallbackRef callback) {
  converter.addConversion([callback](Type type, SmallVectorImpl<Type> &results)
                              -> std::optional<LogicalResult> {
    std::optional<SmallVector<Type>> converted;
    bool returned =
        callback->invoke({}, [&](nb::handle fn, CallbackFrame &frame) {
          nb::object answer = fn(wrapType(frame.context, type));
          if (!answer.is_none())
            appendTypes(answer, type.getContext(), Named{"the converted type"},
                        converted.emplace());
        });
    if (!returned)
      return failure();
    if (!converted)
      return std::nullopt;
    results.append(*converted);
    return success();
  });
}

/// Empty if the callable declines, or fails.
SmallVector<Value> materialize(Callback &callback, OpBuilder &builder,
                               TypeRange types, ValueRange inputs,
                               Location location) {
  SmallVector<Value> values;
  // The driver holds ops that the callable could otherwise erase.
  CallSite site(location);
  site.passOp = builder.getInsertionBlock()->getParentOp();
  site.mayRemove = false;
  bool returned = callback.invoke(site, [&](nb::handle fn,
                                            CallbackFrame &frame) {
    ContextRef &context = frame.context;
    Block *block = builder.getInsertionBlock();
    bool atEnd = builder.getInsertionPoint() == block->end();
    py::PyThreadContextEntry::pushInsertionPoint(
        nb::handle(stock.insertionPoint)(
            atEnd ? wrapBlock(context, block)
                  : wrapOp(context, &*builder.getInsertionPoint())));
    nb::list wanted = wrapTypes(context, types);
    nb::object answer = fn(types.size() == 1 ? nb::object(wanted[0]) : wanted,
                           wrapValues(context, inputs));
    if (answer.is_none())
      return;
    appendValues(answer, location.getContext(), Named{"its result"}, values);
    if (TypeRange(ValueRange(values)) != types)
      refuse(
          format("it must return values of type {0}", nb::str(wanted).c_str()));
    for (Value value : values)
      if (!value.getParentBlock() ||
          topLevelOp(ownerOf(value)) != topLevelOp(site.passOp))
        refuse("it must return values that are in the IR being converted");
  });
  return returned ? values : SmallVector<Value>();
}

TypeConverterRef fromFunctions(ContextRef &context, nb::handle object) {
  std::shared_ptr<TypeConverter> converter = makeTypeConverter();
  for (nb::handle fn : object.attr("_conversions"))
    addConversion(*converter,
                  Callback::create(context, fn, "a type conversion"));
  for (nb::handle fn : object.attr("_source_materializations"))
    converter->addSourceMaterialization(
        [callback = Callback::create(context, fn, "a source materialization")](
            OpBuilder &builder, Type type, ValueRange inputs,
            Location location) {
          SmallVector<Value> values =
              materialize(*callback, builder, type, inputs, location);
          return values.empty() ? Value() : values.front();
        });
  for (nb::handle fn : object.attr("_target_materializations"))
    converter->addTargetMaterialization(
        [callback = Callback::create(context, fn, "a target materialization")](
            OpBuilder &builder, TypeRange types, ValueRange inputs,
            Location location) {
          return materialize(*callback, builder, types, inputs, location);
        });
  return converter;
}

/// Calls `ask` with the converter for the context of `context`.
template <typename Ask>
auto withConverter(nb::handle self, ContextRef &context, Ask ask) {
  PythonRun run;
  auto answer = ask(*toTypeConverter(context, self));
  run.raiseOwnException();
  return answer;
}

std::optional<ListOf<TypeObject>> convertTypes(nb::handle self,
                                               nb::handle object) {
  Type type = toType(object, nullptr, Named{"the type to convert"});
  ContextRef &context = nb::inst_ptr<py::PyType>(object)->getContext();
  SmallVector<Type> results;
  if (failed(withConverter(self, context, [&](auto &converter) {
        return converter.convertType(type, results);
      })))
    return std::nullopt;
  return nb::borrow<ListOf<TypeObject>>(wrapTypes(context, results));
}

bool isLegalOp(nb::handle self, nb::handle object) {
  py::PyOperationRef op = toHandle(object, Named{"the argument of is_legal"});
  return withConverter(self, op->getContext(), [&](auto &converter) {
    return hasLegalTypes(converter, live(*op.get()));
  });
}

} // namespace

TypeConverterRef toTypeConverter(ContextRef &context, nb::handle object) {
  TypeConverterBase *base;
  if (!nb::try_cast(object, base) || !base)
    raiseWrongType(Named{"the converter"}, "a TypeConverter", object);
  uint64_t id = ContextState::of(context).id;
  if (TypeConverterRef cached = base->cached.lock();
      cached && base->contextId == id)
    return cached;

  if (base->borrowed && base->contextId != id)
    refuse("the TypeConverter belongs to another Context");
  TypeConverterRef converter = base->borrowed ? base->borrowed->makeProxy()
                                              : fromFunctions(context, object);
  base->cached = converter;
  base->contextId = id;
  return converter;
}

static Exports exports("conversion", [](nb::module_ &m) {
  nb::class_<TypeConverterBase>(m, "TypeConverterBase")
      .def(nb::init<>())
      .def("_forget", [](TypeConverterBase &self) { self.cached.reset(); })
      .def("_borrow",
           [](TypeConverterBase &self, py::PyMlirContext &wrapper,
              std::shared_ptr<BorrowedConverter> borrowed) {
             ContextRef context = wrapper.getRef();
             self = {{}, ContextState::of(context).id, borrowed};
           })
      .def("_hand_over",
           [](nb::pointer_and_handle<TypeConverterBase> self,
              py::PyMlirContext &wrapper) {
             ContextRef context = wrapper.getRef();
             self.p->borrowed->extend(fromFunctions(context, self.h));
           })
      .def("_convert", convertTypes, "type"_a.none())
      .def("_is_legal_op", isLegalOp, "op"_a.none());
});

} // namespace ext

// The size and alignment of types defined in Python.
#include "core/traits/traits.h"

#include "core/ir/parametric.h"
#include "core/runtime/run.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace ext {
namespace {

TypeLayout layoutOf(Type type) {
  const ParametricDefinition &definition = *ParametricDefinition::lookup(type);
  if (definition.layoutFn)
    if (std::optional<TypeLayout> layout = definition.layoutFn(type))
      return *layout;
  std::string message =
      format("the size of {0} is needed, but is not declared; list the trait "
             "DataLayoutTypeInterface, with the methods size_in_bits and "
             "alignment, or convert the type first",
             type);
  if (Run *run = Run::current())
    run->fail(message);
  else
    emitError(UnknownLoc::get(type.getContext()), message);
  // The pass goes on to its end, and leaves so large a thing alone. Some keep
  // a size in 32 bits.
  return {std::numeric_limits<int32_t>::max(), 1};
}

struct LayoutModel : DataLayoutTypeInterface::FallbackModel<LayoutModel> {
  using Entries = DataLayoutEntryListRef;

  llvm::TypeSize getTypeSizeInBits(Type type, const DataLayout &,
                                   Entries) const {
    return llvm::TypeSize::getFixed(layoutOf(type).sizeInBits);
  }
  llvm::TypeSize getTypeSize(Type type, const DataLayout &, Entries) const {
    return llvm::TypeSize::getFixed(
        llvm::divideCeil(layoutOf(type).sizeInBits, 8));
  }
  uint64_t getABIAlignment(Type type, const DataLayout &, Entries) const {
    return layoutOf(type).alignment;
  }
  uint64_t getPreferredAlignment(Type type, const DataLayout &, Entries) const {
    return layoutOf(type).alignment;
  }
  std::optional<uint64_t> getIndexBitwidth(Type, const DataLayout &,
                                           Entries) const {
    return std::nullopt;
  }
  bool areCompatible(Type, Entries, Entries, DataLayoutSpecInterface,
                     const DataLayoutIdentifiedEntryMap &) const {
    return true;
  }
  LogicalResult verifyEntries(Type type, Entries, Location location) const {
    return emitError(location)
           << "a data layout entry cannot change the layout of " << type;
  }
};

} // namespace

void addDataLayoutInterface(detail::InterfaceMap &interfaces) {
  interfaces.insertModels<LayoutModel>();
}

} // namespace ext

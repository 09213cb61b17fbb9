#include "core/traits/traits.h"

namespace ext {
namespace {

using AttachFn = void (*)(DynamicOpDefinition &, TraitArguments);

llvm::StringMap<AttachFn> &registry() {
  static llvm::StringMap<AttachFn> traits;
  return traits;
}

} // namespace

NativeTrait::NativeTrait(StringRef name, AttachFn attach) {
  registry()[name] = attach;
}

void attachTrait(DynamicOpDefinition &definition, StringRef name,
                 TraitArguments arguments) {
  AttachFn attach = registry().lookup(name);
  if (!attach)
    refuse(format("there is no native trait '{0}'", name));
  attach(definition, arguments);
}

} // namespace ext

#include "core/compat/interpose.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ext {
namespace {

/// A loaded ELF library.
class Library {
public:
  static std::optional<Library> holding(const void *address) {
    std::pair<const void *, std::optional<Library>> search{address, {}};
    dl_iterate_phdr(
        [](dl_phdr_info *info, size_t, void *data) {
          auto &[address, found] = *static_cast<decltype(search) *>(data);
          if (Library library(*info); library.covers(PT_LOAD, address))
            found = library;
          return int(found.has_value());
        },
        &search);
    return search.second;
  }

  /// The entries of the global offset table that are bound to `symbol`.
  SmallVector<void **> slotsOf(StringRef symbol) const {
    auto *symbols = table<ElfW(Sym)>(DT_SYMTAB);
    auto *names = table<char>(DT_STRTAB);
    SmallVector<void **> slots;
    for (ArrayRef<ElfW(Rela)> relocations :
         {relocationsAt(DT_JMPREL, DT_PLTRELSZ),
          relocationsAt(DT_RELA, DT_RELASZ).drop_front(entry(DT_RELACOUNT))})
      for (const ElfW(Rela) &relocation : relocations)
        if (const ElfW(Sym) &target = symbols[ELF64_R_SYM(relocation.r_info)];
            target.st_shndx == SHN_UNDEF && symbol == names + target.st_name)
          slots.push_back(
              reinterpret_cast<void **>(base + relocation.r_offset));
    return slots;
  }

  bool store(void **slot, void *value) const {
    // The loader protects only the pages that such a segment fills to the end.
    uintptr_t size = getpagesize();
    char *page = reinterpret_cast<char *>(uintptr_t(slot) & -size);
    bool isReadOnly = covers(PT_GNU_RELRO, page + size - 1);
    if (isReadOnly && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
      return false;
    *slot = value;
    return !isReadOnly || mprotect(page, size, PROT_READ) == 0;
  }

private:
  explicit Library(const dl_phdr_info &info)
      : base(info.dlpi_addr), segments(info.dlpi_phdr, info.dlpi_phnum) {}

  bool covers(ElfW(Word) type, const void *address) const {
    return llvm::any_of(segments, [&](const ElfW(Phdr) &segment) {
      return segment.p_type == type &&
             uintptr_t(address) - base - segment.p_vaddr < segment.p_memsz;
    });
  }

  /// An entry of the dynamic section, or zero.
  uintptr_t entry(ElfW(Sxword) tag) const {
    for (const ElfW(Phdr) &segment : segments)
      if (segment.p_type == PT_DYNAMIC)
        for (auto *each = reinterpret_cast<ElfW(Dyn) *>(base + segment.p_vaddr);
             each->d_tag != DT_NULL; ++each)
          if (each->d_tag == tag)
            return each->d_un.d_val;
    return 0;
  }

  template <typename T> const T *table(ElfW(Sxword) tag) const {
    // Some loaders have added the base already.
    uintptr_t address = entry(tag);
    return reinterpret_cast<T *>(address < base ? base + address : address);
  }

  ArrayRef<ElfW(Rela)> relocationsAt(ElfW(Sxword) tag,
                                     ElfW(Sxword) sizeTag) const {
    return {table<ElfW(Rela)>(tag), entry(sizeTag) / sizeof(ElfW(Rela))};
  }

  uintptr_t base;
  ArrayRef<ElfW(Phdr)> segments;
};

} // namespace

bool interpose(const void *address, StringRef symbol, void *replacement) {
  std::optional<Library> library = Library::holding(address);
  SmallVector<void **> slots;
  if (library)
    slots = library->slotsOf(symbol);
  return !slots.empty() && llvm::all_of(slots, [&](void **slot) {
    return library->store(slot, replacement);
  });
}

void *resolveImport(const void *address, const char *symbol) {
  // As the linker does: a preloaded allocator comes before any dependency.
  if (void *global = dlsym(RTLD_DEFAULT, symbol))
    return global;
  Dl_info library;
  return dladdr(address, &library)
             ? dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), symbol)
             : nullptr;
}

} // namespace ext

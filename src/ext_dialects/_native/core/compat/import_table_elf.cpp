#include "core/compat/import_table.h"

#ifdef __ELF__

#include <link.h>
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

  /// The pointers that are bound to `symbol`. The types of relocations differ
  /// between processors, but each that names a function stores its address.
  SmallVector<ImportSlot> slotsOf(StringRef symbol) const {
    auto *symbols = table<ElfW(Sym)>(DT_SYMTAB);
    auto *names = table<char>(DT_STRTAB);
    SmallVector<ImportSlot> slots;
    for (ArrayRef<ElfW(Rela)> relocations :
         {relocationsAt(DT_JMPREL, DT_PLTRELSZ),
          relocationsAt(DT_RELA, DT_RELASZ).drop_front(entry(DT_RELACOUNT))})
      for (const ElfW(Rela) &relocation : relocations)
        if (const ElfW(Sym) &target = symbols[ELF64_R_SYM(relocation.r_info)];
            target.st_shndx == SHN_UNDEF && symbol == names + target.st_name)
          slots.push_back(slotAt(base + relocation.r_offset));
    return slots;
  }

private:
  explicit Library(const dl_phdr_info &info)
      : base(info.dlpi_addr), segments(info.dlpi_phdr, info.dlpi_phnum) {}

  ImportSlot slotAt(uintptr_t address) const {
    // The loader protects only the pages that such a segment fills to the end.
    uintptr_t endOfPage = address | (sysconf(_SC_PAGESIZE) - 1);
    return {reinterpret_cast<void **>(address),
            covers(PT_GNU_RELRO, reinterpret_cast<void *>(endOfPage))};
  }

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

SmallVector<ImportSlot> findImport(const void *address, StringRef symbol) {
  std::optional<Library> library = Library::holding(address);
  return library ? library->slotsOf(symbol) : SmallVector<ImportSlot>();
}

void *resolveImport(const void *address, const char *symbol) {
  // As the linker does: a preloaded allocator comes before any dependency.
  if (void *global = dlsym(RTLD_DEFAULT, symbol))
    return global;
  return findInDependencies(address, symbol);
}

} // namespace ext

#endif

#include "core/compat/import_table.h"

#ifdef __APPLE__

#include <mach-o/loader.h>
#include <mach-o/nlist.h>

namespace ext {
namespace {

/// A loaded Mach-O library, from outside the system's shared cache.
class Library {
public:
  static std::optional<Library> holding(const void *address) {
    Dl_info info;
    if (!dladdr(address, &info))
      return std::nullopt;
    auto *header = static_cast<const mach_header_64 *>(info.dli_fbase);
    if (header->magic != MH_MAGIC_64 || (header->flags & MH_DYLIB_IN_CACHE))
      return std::nullopt;
    Library library(header);
    if (!library.text || !library.linkEdit || !library.symbolTable ||
        !library.dynamicTable)
      return std::nullopt;
    return library;
  }

  /// The pointers to `symbol` in the sections of one type.
  SmallVector<ImportSlot> slotsOf(StringRef symbol, uint32_t type) const {
    SmallVector<ImportSlot> slots;
    for (const segment_command_64 *segment : segments)
      for (const section_64 &section : sectionsOf(segment)) {
        if ((section.flags & SECTION_TYPE) != type)
          continue;
        // The indirect table has a symbol for each pointer, from this index on.
        auto *indices =
            table<uint32_t>(dynamicTable->indirectsymoff) + section.reserved1;
        for (size_t i = 0; i < section.size / sizeof(void *); ++i)
          if (isImportOf(indices[i], symbol))
            slots.push_back(
                {at<void *>(section.addr) + i, isReadOnly(*segment)});
      }
    return slots;
  }

private:
  explicit Library(const mach_header_64 *header) : header(header) {
    auto *next = reinterpret_cast<const char *>(header + 1);
    for (uint32_t i = 0; i < header->ncmds; ++i) {
      auto *command = reinterpret_cast<const load_command *>(next);
      if (command->cmd == LC_SEGMENT_64)
        addSegment(reinterpret_cast<const segment_command_64 *>(command));
      else if (command->cmd == LC_SYMTAB)
        symbolTable = reinterpret_cast<const symtab_command *>(command);
      else if (command->cmd == LC_DYSYMTAB)
        dynamicTable = reinterpret_cast<const dysymtab_command *>(command);
      next += command->cmdsize;
    }
  }

  void addSegment(const segment_command_64 *segment) {
    segments.push_back(segment);
    StringRef name(segment->segname,
                   strnlen(segment->segname, sizeof(segment->segname)));
    if (name == SEG_TEXT)
      text = segment;
    else if (name == SEG_LINKEDIT)
      linkEdit = segment;
  }

  static ArrayRef<section_64> sectionsOf(const segment_command_64 *segment) {
    return {reinterpret_cast<const section_64 *>(segment + 1), segment->nsects};
  }

  static bool isReadOnly(const segment_command_64 &segment) {
    return (segment.flags & SG_READ_ONLY) ||
           !(segment.initprot & VM_PROT_WRITE);
  }

  bool isImportOf(uint32_t index, StringRef symbol) const {
    // The marks for local and absolute symbols are past any index.
    if (index >= symbolTable->nsyms)
      return false;
    const nlist_64 &entry = table<nlist_64>(symbolTable->symoff)[index];
    StringRef name = table<char>(symbolTable->stroff) + entry.n_un.n_strx;
    return (entry.n_type & N_TYPE) == N_UNDF && name.consume_front("_") &&
           name == symbol;
  }

  /// What the linker put at `address`. The header begins the text segment.
  template <typename T> T *at(uint64_t address) const {
    return reinterpret_cast<T *>(uintptr_t(header) + address - text->vmaddr);
  }

  template <typename T> const T *table(uint64_t fileOffset) const {
    return at<T>(linkEdit->vmaddr + fileOffset - linkEdit->fileoff);
  }

  const mach_header_64 *header;
  SmallVector<const segment_command_64 *> segments;
  const segment_command_64 *text = nullptr, *linkEdit = nullptr;
  const symtab_command *symbolTable = nullptr;
  const dysymtab_command *dynamicTable = nullptr;
};

} // namespace

SmallVector<ImportSlot> findImport(const void *address, StringRef symbol) {
  SmallVector<ImportSlot> slots;
  if (std::optional<Library> library = Library::holding(address))
    for (uint32_t type : {S_NON_LAZY_SYMBOL_POINTERS, S_LAZY_SYMBOL_POINTERS})
      slots.append(library->slotsOf(symbol, type));
  return slots;
}

void *resolveImport(const void *address, const char *symbol) {
  // A name is bound within one library, so a global search may find another's.
  if (std::optional<Library> library = Library::holding(address))
    if (auto bound = library->slotsOf(symbol, S_NON_LAZY_SYMBOL_POINTERS);
        !bound.empty())
      return *bound.front().pointer;
  // A lazy pointer may still lead to the binder, which would undo our change.
  return findInDependencies(address, symbol);
}

} // namespace ext

#endif

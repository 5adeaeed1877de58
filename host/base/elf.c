#include "base/elf.h"

#include "base/order.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Elf *begin(int fd)
{
    elf_version(EV_CURRENT);
    return elf_begin(fd, ELF_C_READ, NULL);
}

enum swl_elf_kind swl_elf_kind_of(int fd)
{
    Elf *elf = begin(fd);
    GElf_Ehdr header;
    bool is_elf = gelf_getehdr(elf, &header);
    elf_end(elf);
    return !is_elf ? SWL_ELF_NONE : header.e_type == ET_CORE ? SWL_ELF_CORE : SWL_ELF_PROGRAM;
}

int swl_elf_segments(int fd, swl_file_extents *segments, struct swl_error *error)
{
    Elf *elf = begin(fd);
    GElf_Phdr header;
    int rc = 0;
    for (int i = 0; rc == 0 && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD || !header.p_filesz)
            continue;
        struct swl_file_extent *segment = swl_array_push(segments);
        /* A process's core has no physical addresses, and a machine's may have no others. */
        if (segment)
            *segment = (struct swl_file_extent){ header.p_vaddr ?: header.p_paddr, header.p_offset,
                                                 header.p_filesz };
        else
            rc = swl_fail_memory(error);
    }
    elf_end(elf);
    return rc;
}

static int add_symbols(Elf *elf, Elf_Scn *section, size_t names, swl_symbols *symbols,
                       struct swl_error *error)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, names, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF || type > STT_FUNC)
            continue;
        struct swl_symbol *symbol = swl_array_push(symbols);
        if (!symbol || !(symbol->name = strdup(name)))
            return swl_fail_memory(error);
        symbol->is_function = type == STT_FUNC;
        symbol->address = entry.st_value;
        symbol->bytes = entry.st_size;
    }
    return 0;
}

static int by_address(const void *left, const void *right)
{
    const struct swl_symbol *one = left, *other = right;
    return SWL_ORDER(one->address, other->address) ?: strcmp(one->name, other->name);
}

int swl_elf_symbols(const char *path, swl_symbols *symbols, struct swl_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), rc = 0;
    if (fd < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot open it: %s; check the path", path,
                        strerror(errno));
    Elf *elf = begin(fd);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; rc == 0 && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            rc = add_symbols(elf, section, header.sh_link, symbols, error);
    if (rc == 0 && !symbols->count)
        rc = swl_fail(error, SWL_ERROR_FORMAT,
                      "%s: %s; name the linker's output, before any "
                      "`strip` or `objcopy`",
                      path, elf_kind(elf) == ELF_K_ELF ? "it has no symbols" : "it is no ELF file");
    elf_end(elf);
    close(fd);
    if (rc == 0)
        swl_array_sort(symbols, by_address);
    return rc;
}

const struct swl_symbol *swl_symbols_function_at(const swl_symbols *symbols, uint64_t address)
{
    size_t low = SWL_COUNT_WHILE(i, symbols->count, symbols->items[i].address <= address);
    while (low-- > 0 && symbols->items[low].address == address)
        if (symbols->items[low].is_function)
            return &symbols->items[low];
    return NULL;
}

void swl_symbols_free(swl_symbols *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->items[i].name);
    free(symbols->items);
    *symbols = (swl_symbols){ 0 };
}

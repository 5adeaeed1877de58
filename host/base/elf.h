/* What Swimlane needs of an ELF file: where its memory lies, and its symbols. */
#ifndef SWL_BASE_ELF_H
#define SWL_BASE_ELF_H

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

/* Bytes of a file, and the address that they had in memory. */
struct swl_file_extent {
    uint64_t address, offset, bytes;
};

typedef SWL_ARRAY(struct swl_file_extent) swl_file_extents;

struct swl_symbol {
    char *name;
    uint64_t address, bytes; /* a Thumb function's address is odd, as a pointer to it is */
    bool is_function;
};

typedef SWL_ARRAY(struct swl_symbol) swl_symbols;

enum swl_elf_kind {
    SWL_ELF_NONE,
    SWL_ELF_CORE,
    SWL_ELF_PROGRAM,
};

enum swl_elf_kind swl_elf_kind_of(int fd);

/* Appends the segments that can be read, which may claim more than the file has. */
int swl_elf_segments(int fd, swl_file_extents *segments, struct swl_error *error);

/* The defined symbols, by address. Free them after a failure too. */
int swl_elf_symbols(const char *path, swl_symbols *symbols, struct swl_error *error);

/* The function that starts there, or NULL. Of several names, the last in the alphabet. */
const struct swl_symbol *swl_symbols_function_at(const swl_symbols *symbols, uint64_t address);

void swl_symbols_free(swl_symbols *symbols);

#endif

#include "runner/gdb_region.h"

#include "base/elf.h"
#include "swl_layout.h"
#include "transport/gdb.h"
#include "transport/gdb_link.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define USUAL_SYMBOL "swl_region"
#define LEAST_REGION_BYTES SWL_REGION_BYTES_WITH(1, SWL_MIN_RING_BYTES, 0, 0, 1)
#define SEARCHES 20 /* for firmware that has yet to format its region */
#define SEARCH_PAUSE_US 100000

static const struct swl_symbol *named(const swl_symbols *symbols, const char *name)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (!symbols->items[i].is_function && !strcmp(symbols->items[i].name, name))
            return &symbols->items[i];
    return NULL;
}

/* A linker script's symbol has no size. */
static void aim(struct swl_transport *transport, uint64_t address, uint64_t bytes)
{
    swl_gdb_aim(transport, address, bytes ? bytes : UINT64_MAX - address);
}

static int aim_at_formatted(struct swl_transport *transport, const swl_symbols *symbols,
                            struct swl_error *error)
{
    const struct swl_symbol *found = NULL;
    for (size_t i = 0; i < symbols->count; i++) {
        const struct swl_symbol *symbol = &symbols->items[i];
        uint32_t magic;
        if (symbol->is_function || symbol->bytes < LEAST_REGION_BYTES || symbol->address % 8 ||
            (found && found->address == symbol->address))
            continue;
        aim(transport, symbol->address, symbol->bytes);
        if (transport->read(transport, 0, &magic, sizeof magic) < 0 || magic != SWL_REGION_MAGIC)
            continue;
        if (found)
            return swl_fail(error, SWL_ERROR_ARGUMENT,
                            "both %s and %s are regions; choose one with symbol=", found->name,
                            symbol->name);
        found = symbol;
    }
    if (found)
        aim(transport, found->address, found->bytes);
    return found != NULL;
}

static int search(struct swl_transport *transport, const swl_symbols *symbols, const char *path,
                  struct swl_error *error)
{
    for (int i = 0; i < SEARCHES; i++) {
        int rc = aim_at_formatted(transport, symbols, error);
        if (rc != 0)
            return SWL_MIN(rc, 0);
        transport->rest(transport);
        usleep(SEARCH_PAUSE_US);
    }
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s has no symbol " USUAL_SYMBOL ", and none of its variables holds a region; "
                    "give symbol= or address=",
                    path);
}

static int check_symbol(const struct swl_symbol *symbol, const char *name, const char *path,
                        struct swl_error *error)
{
    if (!symbol)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s has no variable '%s'; `nm` lists those that it has", path, name);
    if (symbol->bytes && symbol->bytes < LEAST_REGION_BYTES)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "'%s' has only %" PRIu64 " bytes; name the region's own memory, and no "
                        "pointer to it, or give address=",
                        name, symbol->bytes);
    return 0;
}

static int open_region(const char *name, const char *server, const struct runner_keys *keys,
                       swl_symbols *symbols, struct swl_transport **out, struct swl_error *error)
{
    const char *path = keys->texts[RUNNER_KEY_ELF], *wanted = keys->texts[RUNNER_KEY_SYMBOL];
    int rc, fd;
    if (!*server || !path == !runner_key_given(keys, RUNNER_KEY_ADDRESS) || (wanted && !path))
        return swl_fail(
            error, SWL_ERROR_ARGUMENT,
            "name a server and one way to the region, as in "
            "gdb:localhost:3333,address=0x20000000 or gdb:SOCKET,elf=FILE[,symbol=NAME]");
    if (path && (rc = swl_elf_symbols(path, symbols, error)) < 0)
        return rc;
    const struct swl_symbol *symbol = named(symbols, wanted ? wanted : USUAL_SYMBOL);
    if (wanted && (rc = check_symbol(symbol, wanted, path, error)) < 0)
        return rc;
    if ((rc = fd = swl_gdb_connect(server, error)) < 0 ||
        (rc = swl_transport_gdb(name, fd, out, error)) < 0)
        return rc;
    if (path && (!symbol || check_symbol(symbol, symbol->name, path, error) < 0))
        return search(*out, symbols, path, error);
    aim(*out, symbol ? symbol->address : keys->values[RUNNER_KEY_ADDRESS],
        symbol ? symbol->bytes : 0);
    return 0;
}

int runner_gdb_open_region(const char *name, const char *server, const struct runner_keys *keys,
                           struct swl_transport **out, struct swl_error *error)
{
    swl_symbols symbols = { 0 };
    int rc = open_region(name, server, keys, &symbols, out, error);
    swl_symbols_free(&symbols);
    if (rc < 0)
        swl_error_name(error, name);
    return rc;
}

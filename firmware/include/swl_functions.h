/*
 * A span for every call, in code that is compiled with -finstrument-functions. In one file:
 *
 *   static struct swl_functions functions;
 *   SWL_TRACE_FUNCTIONS(&functions)
 *   ...
 *   swl_functions_start(&functions, &lane);
 *
 * A function is named by its address, for which a reader's --elf puts its symbol.
 */
#ifndef SWL_FUNCTIONS_H
#define SWL_FUNCTIONS_H

#include "swl_collector.h"

SWL_C_BEGIN

/* A power of two. Functions beyond three quarters of it share one name. */
#ifndef SWL_FUNCTION_SLOTS
#define SWL_FUNCTION_SLOTS 256
#endif

/* Of one context, as its lane is. Zeroed, it traces nothing. */
struct swl_functions {
    struct swl_lane *lane;
    uint32_t table, category, depth, known;
    swl_name other;
    struct {
        uintptr_t address;
        swl_name name;
    } slots[SWL_FUNCTION_SLOTS];
};

/* Once, on an open lane. No other context may add names to the lane's table. */
SWL_INLINE void swl_functions_start(struct swl_functions *functions, struct swl_lane *lane)
{
    if (!lane->status)
        return;
    uint32_t table = functions->table = SWL_CONTEXT_TABLE(lane->status->context);
    functions->category = swl_category_add(lane->region, table, "function");
    functions->other = swl_name_add(lane->region, table, functions->category, "(other functions)");
    functions->lane = lane;
}

SWL_INLINE swl_name swl_functions_add(const struct swl_functions *functions, uintptr_t address)
{
    char text[2 * sizeof address + 3], *at = text + sizeof text - 1;
    for (*at = 0; address; address >>= 4)
        *--at = "0123456789abcdef"[address & 15];
    *--at = 'x';
    *--at = '0';
    return swl_name_add(functions->lane->region, functions->table, functions->category, at);
}

SWL_INLINE swl_name swl_functions_name(struct swl_functions *functions, uintptr_t address)
{
    uint32_t slot = (uint32_t)address * 0x9e3779b1u >> 16;
    for (; functions->slots[slot %= SWL_FUNCTION_SLOTS].address; slot++)
        if (functions->slots[slot].address == address)
            return functions->slots[slot].name;
    if (functions->known == SWL_FUNCTION_SLOTS / 4 * 3)
        return functions->other;
    functions->known++;
    functions->slots[slot].address = address;
    return functions->slots[slot].name = swl_functions_add(functions, address);
}

SWL_INLINE void swl_functions_enter(struct swl_functions *functions, const void *function)
{
    if (!functions || !functions->lane)
        return;
    swl_name name = swl_functions_name(functions, (uintptr_t)function);
    functions->depth++;
    swl_begin(functions->lane, name);
}

/* The functions that were running at the start have no begin, and get no end. */
SWL_INLINE void swl_functions_leave(struct swl_functions *functions, const void *function)
{
    if (!functions || !functions->depth)
        return;
    swl_name name = swl_functions_name(functions, (uintptr_t)function);
    functions->depth--;
    swl_end(functions->lane, name);
}

#ifdef __cplusplus
#define SWL_HOOK_ extern "C" __attribute__((used)) SWL_UNTRACED void
#else
#define SWL_HOOK_ __attribute__((used)) SWL_UNTRACED void
#endif

/* Defines the compiler's hooks. `current` gives the running context's functions, or NULL. */
#define SWL_TRACE_FUNCTIONS(current)                                 \
    SWL_HOOK_ __cyg_profile_func_enter(void *function, void *caller) \
    {                                                                \
        (void)caller;                                                \
        swl_functions_enter(current, function);                      \
    }                                                                \
    SWL_HOOK_ __cyg_profile_func_exit(void *function, void *caller)  \
    {                                                                \
        (void)caller;                                                \
        swl_functions_leave(current, function);                      \
    }

SWL_C_END

#endif

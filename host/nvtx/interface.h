/* The binary interface that NVTX 2 and 3 offer to a tool. Tests hold it against NVIDIA's headers.
 */
#ifndef SWL_NVTX_INTERFACE_H
#define SWL_NVTX_INTERFACE_H

#include <stddef.h>
#include <stdint.h>

enum nvtx_text_kind {
    NVTX_NARROW = 1,
    NVTX_WIDE,
    NVTX_REGISTERED
};

enum nvtx_payload_kind {
    NVTX_U64 = 1,
    NVTX_I64,
    NVTX_DOUBLE,
    NVTX_U32,
    NVTX_I32
};

struct nvtx_event {
    uint16_t version, size;
    uint32_t category;
    int32_t color_kind;
    uint32_t color;
    int32_t payload_kind, reserved;
    union {
        int64_t i64;
        uint32_t u32;
        int32_t i32;
    } payload;
    int32_t text_kind;
    const void *text;
};

typedef void nvtx_function(void);

#define NVTX_CALLBACKS_TABLE 1
#define NVTX_CORE_MODULE 1
#define NVTX_DOMAINS_MODULE 5

struct nvtx_callbacks {
    size_t size;
    /* `slots` has `count` entries, of which the first is unused. */
    int (*get_module)(int module, nvtx_function ****slots, unsigned *count);
};

/* Each library that embeds NVTX calls this once. Returns 1, or 0 to decline. */
__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_table)(uint32_t which));

#endif

/* The reader of Chrome traces. */
#include "capture/checksum.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_read(fuzz_file("trace.json", data, size), swl_checksum(data, size));
    return 0;
}

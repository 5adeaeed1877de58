/* The search of a raw dump or an ELF core, and the reading of what it finds. */
#include "capture/checksum.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_read(fuzz_file("dump", data, size), swl_checksum(data, size));
    return 0;
}

/* The GDB transport. The input is all that a server says, with each packet's checksum put right. */
#include "transport/gdb.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void mend_checksums(uint8_t *bytes, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i + 2 < size; i++) {
        if (bytes[i] == '#' && bytes[i + 1] == '?') {
            bytes[i + 1] = (uint8_t) "0123456789abcdef"[sum >> 4];
            bytes[i + 2] = (uint8_t) "0123456789abcdef"[sum & 15];
        }
        sum = bytes[i] == '$' ? 0 : (uint8_t)(sum + bytes[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *said = malloc(size + 1);
    struct swl_transport *transport = NULL;
    struct swl_error error;
    uint32_t words[24] = { 0 };
    int ends[2];
    if (!said || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
        abort();
    mend_checksums(memcpy(said, data, size), size);
    if (write(ends[1], said, size) < 0 || shutdown(ends[1], SHUT_WR))
        abort();
    int rc = swl_transport_gdb("gdb", ends[0], &transport, &error);
    for (size_t round = 0; rc == 0 && round < 4; round++) {
        transport->read(transport, 0, words, round ? sizeof words : 4);
        transport->write(transport, 64, words, 8 * round);
        transport->rest(transport);
    }
    swl_transport_close(transport);
    close(ends[1]);
    free(said);
    return 0;
}

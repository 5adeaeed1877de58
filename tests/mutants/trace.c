/* Sets a byte of the file $REACHED for each block entered, at its distance from the hook below. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char *map_file(void)
{
    const char *path = getenv("REACHED");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0)
        err(2, "$REACHED");
    char *bytes = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        err(2, "%s", path);
    close(file);
    return bytes;
}

void on_block(void) __asm__("__sanitizer_cov_trace_pc");

void on_block(void)
{
    static char *reached;
    if (!reached)
        reached = map_file();
    reached[(uintptr_t)__builtin_return_address(0) - (uintptr_t)on_block] = 1;
}

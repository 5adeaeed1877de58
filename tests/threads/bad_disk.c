/* Preloaded, it fails all reads of more than a page that cover the byte at $BAD_BYTE. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *to, size_t bytes, off_t offset)
{
    const char *bad = getenv("BAD_BYTE");
    if (bad && bytes > 4096 && (size_t)(strtol(bad, NULL, 10) - offset) < bytes) {
        errno = EIO;
        return -1;
    }
    return syscall(SYS_pread64, fd, to, bytes, offset);
}

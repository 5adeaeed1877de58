/*
 * Criterion runs each test by executing its program again, which the kernel cannot do for another
 * architecture's. Linked into that program, this puts the emulator in front.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EMULATOR "/usr/bin/qemu-aarch64"

int execve(const char *path, char *const argv[], char *const envp[])
{
    const char *emulated[] = { EMULATOR, "-0", argv[0], path, NULL };
    return (int)syscall(SYS_execve, EMULATOR, emulated, envp);
}

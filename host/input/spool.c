#include "input/spool.h"

#include "base/temporary.h"

#include <stdlib.h>
#include <unistd.h>

int swl_spool_begin(struct swl_spool *spool, struct swl_error *error)
{
    if (!spool->opened && (spool->fd = swl_temporary_open(error)) < 0)
        return spool->fd;
    spool->opened = true;
    swl_writer_close(spool->writer);
    spool->writer = NULL;
    if (lseek(spool->fd, (off_t)spool->start, SEEK_SET) < 0)
        return swl_temporary_fail(error);
    return swl_writer_open(spool->fd, "its copy in $TMPDIR", &spool->writer, error);
}

int swl_spool_finish(struct swl_spool *spool, struct swl_error *error)
{
    int rc = swl_writer_flush(spool->writer, error);
    if (rc < 0)
        return rc;
    struct swl_part *part = swl_array_push(&spool->made);
    if (!part)
        return swl_fail_memory(error);
    *part = (struct swl_part){ .fd = spool->fd,
                               .start = spool->start,
                               .bytes = swl_writer_bytes(spool->writer) };
    spool->start += part->bytes;
    return 0;
}

void swl_spool_free(struct swl_spool *spool)
{
    swl_writer_close(spool->writer);
    free(spool->made.items);
    if (spool->opened)
        close(spool->fd);
}

#include "base/sized.h"

#include <string.h>

int swl_copy_sized(void *to, size_t known, const void *from, const char *type,
                   struct swl_error *error)
{
    size_t size = *(const size_t *)from;
    if (size < known || size > 4096)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "struct %s has size %zu; set it to its sizeof",
                        type, size);
    for (size_t i = known; i < size; i++)
        if (((const char *)from)[i])
            return swl_fail(error, SWL_ERROR_ARGUMENT,
                            "struct %s sets a field that libswimlane " SWL_VERSION
                            " lacks; install a newer one",
                            type);
    memcpy(to, from, known);
    return 0;
}

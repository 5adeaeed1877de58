#include "cli/expand.h"

#include "cli/cli.h"
#include "record/launcher/expand.h"

char *cli_expand(const char *option, const char *pattern, int32_t rank, int32_t local_rank)
{
    struct swl_error error;
    char *text;
    if (swl_expand(pattern, rank, local_rank, &text, &error) < 0)
        cli_usage_error("%s %s", option, error.message);
    return text;
}

#include "cli/inventory.h"

#include "cli/selection.h"

int cli_inventory(int argc, char **argv, cli_inventory_fn *report)
{
    static const struct option options[] = { { "json", no_argument, NULL, 'j' },
                                             CLI_STRICT_OPTION,
                                             { 0 } };
    struct swl_timeline_options reading = { .separate_hosts = true, .keep_strangers = true };
    struct swl_timeline *timeline;
    bool json = false;
    while (cli_option(argc, argv, "", options) == 'j')
        json = true;
    int status = cli_open_timeline(argv + optind, argc - optind, &reading, &timeline);
    if (status)
        return status;
    status = report(timeline, json);
    swl_timeline_close(timeline);
    return status;
}

/* What `info` and `check` share: their options, and how they open their inputs. */
#ifndef SWL_CLI_INVENTORY_H
#define SWL_CLI_INVENTORY_H

#include "timeline/timeline.h"

/* Both return an exit status. */
typedef int cli_inventory_fn(struct swl_timeline *timeline, bool json);
int cli_inventory(int argc, char **argv, cli_inventory_fn *report);

#endif

/*
 * The wording of loss, for a recording as it ends and for every reader. Each is a piece of a
 * printf format that follows the name of a lane or a device.
 */
#ifndef SWL_CAPTURE_LOSS_H
#define SWL_CAPTURE_LOSS_H

#define SWL_LOST_MARKERS "lost %s of its %s markers"
#define SWL_LOST_ADVICE "record fewer --categories, or wait for room with --block"
#define SWL_LOST_UNCOUNTED                                                                    \
    "lost an unknown number of markers, since its memory was overwritten or wiped; look for " \
    "stray writes to the region, and run `swimlane probe`"

#endif

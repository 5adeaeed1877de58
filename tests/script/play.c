/* Records the script on standard input, and prints what came of each step. Usage: play CAPTURE. */
#include "script.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    struct script script = script_read();
    script_play(&script, argv[1]);
    script_print(&script);
    free(script.steps);
    return 0;
}

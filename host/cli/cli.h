/* What the commands share. Only this folder prints or exits. */
#ifndef SWL_CLI_CLI_H
#define SWL_CLI_CLI_H

#include "base/error.h"

#include <getopt.h>
#include <jansson.h>
#include <stdint.h>

enum cli_exit {
    CLI_FINE = 0,
    CLI_FAILED = 1,
    CLI_USAGE = 2,
    CLI_CANNOT_TELL = 3,
    CLI_SLOWER = 4,
};

struct cli_command {
    const char *name;
    const char *purpose; /* one line, for the list of commands */
    const char *help;    /* "Usage: ...", then what it does, "Options:" and "Examples:" */
    int (*run)(int argc, char **argv);
};

/* Each command's file defines one with this. `order` is its place in the list. */
#define CLI_COMMAND(order, ...)                                                    \
    static const struct cli_command command = { __VA_ARGS__ };                     \
    __attribute__((constructor(200 + (order)))) static void register_command(void) \
    {                                                                              \
        cli_register(&command);                                                    \
    }

void cli_register(const struct cli_command *command);

/*
 * getopt_long() that deals with --help and with mistakes itself, by exiting. `options` need not
 * list --help. Start `letters` with "+" to stop at the first operand.
 */
int cli_option(int argc, char **argv, const char *letters, const struct option *options);

/* For the table and the help of each command that reads. cli_option() takes it itself. */
#define CLI_OPTION_STRICT 0x2000
/* clang-format off */
#define CLI_STRICT_OPTION { "strict", no_argument, NULL, CLI_OPTION_STRICT }
/* clang-format on */
#define CLI_STRICT_HELP \
    "  --strict              Exit 3 if an input is missing, unreadable or damaged\n"

/* Under --strict, a command that would have exited with CLI_FINE then cannot tell. */
void cli_lack_input(void);

/* Prints the mistake and where to find help, and exits with CLI_USAGE. */
_Noreturn void cli_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An option's value, or a usage error that names the option. */
int64_t cli_time_ns(const char *option, const char *text);
uint64_t cli_size_bytes(const char *option, const char *text);
uint64_t cli_count(const char *option, const char *text, uint64_t most);

/* These print to standard error, with control characters made harmless. */
int cli_fail(const struct swl_error *error); /* returns the exit status for it */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void cli_out_of_memory(void);
extern const struct swl_warner cli_warner;

/* Prints a report and drops the reference to it. Returns an exit status. */
int cli_print_json(json_t *report);

#endif

/* Finds the command, and holds the conventions that all commands follow. */
#include "cli/cli.h"

#include "base/array.h"
#include "base/quantity.h"
#include "base/text.h"
#include "json/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct cli_command *commands[16], *running;
static size_t command_count;
static bool strict, lacks_input;

void cli_register(const struct cli_command *command)
{
    commands[command_count++] = command;
}

static void say(const char *prefix, const char *message)
{
    char *printable = swl_text_printable(message);
    fprintf(stderr, "swimlane: %s%s\n", prefix, printable ? printable : "out of memory");
    free(printable);
}

static void say_formatted(const char *prefix, const char *format, va_list arguments)
{
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    say(prefix, message);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted("warning: ", format, arguments);
    va_end(arguments);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted("", format, arguments);
    va_end(arguments);
}

void cli_out_of_memory(void)
{
    struct swl_error error;
    (void)swl_fail_memory(&error);
    exit(cli_fail(&error));
}

static void warn(void *context, const char *message)
{
    (void)context;
    say("warning: ", message);
}

const struct swl_warner cli_warner = { warn, NULL };

int cli_fail(const struct swl_error *error)
{
    say("", error->message);
    return error->code == SWL_ERROR_ARGUMENT ? CLI_USAGE : CLI_FAILED;
}

void cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted("", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'swimlane %s%s--help'.\n", running ? running->name : "",
            running ? " " : "");
    exit(CLI_USAGE);
}

int cli_option(int argc, char **argv, const char *letters, const struct option *options)
{
    char quiet[64];
    int stops = *letters == '+';
    snprintf(quiet, sizeof quiet, "%s:%s", stops ? "+" : "", letters + stops);
    int option;
    while ((option = getopt_long(argc, argv, quiet, options, NULL)) == CLI_OPTION_STRICT)
        strict = true;
    if (option == ':')
        cli_usage_error("%s needs a value", argv[optind - 1]);
    if (option != '?')
        return option;
    if (optopt == 'h' || !strcmp(argv[optind - 1], "--help")) {
        fputs(running->help, stdout);
        exit(CLI_FINE);
    }
    if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        cli_usage_error("%s has no option -%c", running->name, optopt);
    cli_usage_error("%s has no option %s", running->name, argv[optind - 1]);
}

void cli_lack_input(void)
{
    lacks_input = true;
}

int64_t cli_time_ns(const char *option, const char *text)
{
    int64_t ns;
    if (!swl_parse_time(text, &ns))
        cli_usage_error("%s: '%s' is no time; write it like 1.5s, 20ms, 3us, 40ns, 5m or 1h30m",
                        option, text);
    return ns;
}

uint64_t cli_size_bytes(const char *option, const char *text)
{
    uint64_t bytes;
    if (!swl_parse_size(text, &bytes))
        cli_usage_error("%s: '%s' is no size; write it like 4096, 64K, 16M or 1G", option, text);
    return bytes;
}

uint64_t cli_count(const char *option, const char *text, uint64_t most)
{
    uint64_t count;
    if (!swl_parse_shown_count(text, &count) || count > most)
        cli_usage_error("%s: '%s' is no whole number from 0 to %" PRIu64, option, text, most);
    return count;
}

int cli_print_json(json_t *report)
{
    char *text = swl_json_format(report, SWL_JSON_INDENTED);
    if (!text)
        cli_out_of_memory();
    puts(text);
    free(text);
    return CLI_FINE;
}

static void list_commands(FILE *to)
{
    fputs("Usage: swimlane COMMAND [OPTION...]\n\n"
          "Records what an accelerator's cores did, and shows where the time went.\n\nCommands:\n",
          to);
    for (size_t i = 0; i < command_count; i++)
        fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nExamples:\n"
          "  swimlane record -d sim -o run.swl\n"
          "  swimlane summary run.swl\n"
          "  swimlane export run.swl -o run.pftrace\n\n"
          "'swimlane COMMAND --help' tells more; 'swimlane --version' gives the version.\n",
          to);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        list_commands(stderr);
        return CLI_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        list_commands(stdout);
        return CLI_FINE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("swimlane " SWL_VERSION);
        return CLI_FINE;
    }
    for (size_t i = 0; i < command_count; i++) {
        if (!strcmp(argv[1], commands[i]->name)) {
            running = commands[i];
            return running->run(argc - 1, argv + 1);
        }
    }
    cli_usage_error("there is no command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    /* A reader that has seen enough is no failure. */
    if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
        fprintf(stderr, "swimlane: cannot write to standard output: %s\n", strerror(errno));
        return status ? status : CLI_FAILED;
    }
    return !status && strict && lacks_input ? CLI_CANNOT_TELL : status;
}

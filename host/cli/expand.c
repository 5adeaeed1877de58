#include "cli/expand.h"

#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct expansion {
    const char *option, *pattern;
    int32_t rank, local_rank;
    FILE *to;
};

static _Noreturn void refuse(const struct expansion *self, const char *cause)
{
    cli_usage_error("%s %s: %s", self->option, self->pattern, cause);
}

/* Each put_ function returns what follows its form. */
static const char *put_variable(const struct expansion *self, const char *brace)
{
    char name[256];
    size_t length = strcspn(brace, "}");
    if (*brace != '{' || !brace[length] || length < 2 || length > sizeof name)
        refuse(self, "%q needs a variable in braces, as in %q{HOME}");
    snprintf(name, sizeof name, "%.*s", (int)length - 1, brace + 1);
    const char *value = getenv(name);
    if (!value)
        cli_usage_error("%s %s: the variable %s is not set", self->option, self->pattern, name);
    fputs(value, self->to);
    return brace + length + 1;
}

static const char *put_form(const struct expansion *self, const char *letter)
{
    char host[HOST_NAME_MAX + 1] = "";
    switch (*letter) {
    case 'r':
        if (self->rank < 0)
            refuse(self, "%r needs a rank; run under a launcher, or give --rank");
        fprintf(self->to, "%d", self->rank);
        break;
    case 'l':
        if (self->local_rank < 0)
            refuse(self, "%l needs the rank on this host, and no launcher gives one; use %r, or "
                         "%q{VAR} with the variable that holds it");
        fprintf(self->to, "%d", self->local_rank);
        break;
    case 'h':
        gethostname(host, sizeof host);
        fputs(host, self->to);
        break;
    case 'p':
        fprintf(self->to, "%d", getpid());
        break;
    case 'q':
        return put_variable(self, letter + 1);
    case '%':
        fputc('%', self->to);
        break;
    default:
        refuse(self, "a % must start %r, %l, %h, %p or %q{VAR}; write %% for the sign itself");
    }
    return letter + 1;
}

char *cli_expand(const char *option, const char *pattern, int32_t rank, int32_t local_rank)
{
    char *text;
    size_t length;
    struct expansion self = { option, pattern, rank, local_rank, open_memstream(&text, &length) };
    if (!self.to)
        cli_out_of_memory();
    for (const char *at = pattern; *at;) {
        if (*at == '%')
            at = put_form(&self, at + 1);
        else
            fputc(*at++, self.to);
    }
    if (fclose(self.to))
        cli_out_of_memory();
    return text;
}

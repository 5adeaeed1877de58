#include "record/launcher/expand.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct expansion {
    const char *pattern, *at;
    int32_t rank, local_rank;
    FILE *to;
    struct swl_error *error;
};

static int refuse(const struct expansion *self, const char *cause)
{
    return swl_fail(self->error, SWL_ERROR_ARGUMENT, "%s: %s", self->pattern, cause);
}

static int put_variable(struct expansion *self)
{
    char name[256];
    const char *brace = self->at;
    size_t length = strcspn(brace, "}");
    if (*brace != '{' || !brace[length] || length < 2 || length > sizeof name)
        return refuse(self, "%q needs a variable in braces, as in %q{HOME}");
    snprintf(name, sizeof name, "%.*s", (int)length - 1, brace + 1);
    const char *value = getenv(name);
    if (!value)
        return swl_fail(self->error, SWL_ERROR_ARGUMENT, "%s: the variable %s is not set",
                        self->pattern, name);
    fputs(value, self->to);
    self->at += length + 1;
    return 0;
}

static int put_number(const struct expansion *self, int32_t number, const char *if_unknown)
{
    if (number < 0)
        return refuse(self, if_unknown);
    fprintf(self->to, "%d", number);
    return 0;
}

static int put_form(struct expansion *self)
{
    char host[HOST_NAME_MAX + 1] = "";
    switch (*self->at++) {
    case 'r':
        return put_number(self, self->rank,
                          "%r needs a rank; run under a launcher, or give --rank");
    case 'l':
        return put_number(self, self->local_rank,
                          "%l needs the rank on this host, and no launcher gives one; use %r, or "
                          "%q{VAR} with the variable that holds it");
    case 'h':
        gethostname(host, sizeof host);
        fputs(host, self->to);
        return 0;
    case 'p':
        fprintf(self->to, "%d", getpid());
        return 0;
    case 'q':
        return put_variable(self);
    case '%':
        fputc('%', self->to);
        return 0;
    default:
        return refuse(self,
                      "a % must start %r, %l, %h, %p or %q{VAR}; write %% for the sign itself");
    }
}

int swl_expand(const char *pattern, int32_t rank, int32_t local_rank, char **out,
               struct swl_error *error)
{
    size_t length;
    int rc = 0;
    *out = NULL;
    FILE *to = open_memstream(out, &length);
    struct expansion self = { pattern, pattern, rank, local_rank, to, error };
    if (!to)
        return swl_fail_memory(error);
    while (!rc && *self.at) {
        char letter = *self.at++;
        if (letter == '%')
            rc = put_form(&self);
        else
            fputc(letter, to);
    }
    return fclose(to) ? swl_fail_memory(error) : rc;
}

void swl_make_ranks_folders(const char *pattern, const char *path)
{
    char *copy = strchr(pattern, '%') && *path ? strdup(path) : NULL;
    for (char *slash = copy; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(copy, 0777);
    }
    free(copy);
}

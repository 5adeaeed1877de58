#include "runner/user.h"

#include "base/quantity.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int runner_become_user(const char *user, struct swl_error *error)
{
    uint64_t number;
    bool numeric = swl_parse_count(user, &number) && number == (uid_t)number;
    const struct passwd *account = numeric ? getpwuid((uid_t)number) : getpwnam(user);
    if (!account)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "--user: there is no user '%s'; give a name or number that `id` knows",
                        user);
    uid_t uid = account->pw_uid;
    if (uid == geteuid())
        return 0;
    if (setenv("HOME", account->pw_dir, 1) || setenv("USER", account->pw_name, 1) ||
        setenv("LOGNAME", account->pw_name, 1))
        return swl_fail_memory(error);
    gid_t gid = account->pw_gid;
    if (initgroups(account->pw_name, gid) || setgid(gid) || setuid(uid))
        return swl_fail(error, SWL_ERROR_SYSTEM, "--user: cannot become %s: %s; run under sudo",
                        user, strerror(errno));
    return 0;
}

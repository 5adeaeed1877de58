#include "transport/gdb_link.h"

#include "base/host_clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SEND_SECONDS 5 /* also bounds connect() */
#define REPEAT_BIAS 29 /* of the count in a run-length code */

static int dial(const struct sockaddr *address, socklen_t bytes)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = { .tv_sec = SEND_SECONDS };
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (connect(fd, address, bytes) == 0)
        return fd;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    errno = cause;
    return -1;
}

static int fail_to_connect(const char *cause, struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "cannot connect: %s; start the GDB server first, and check where it listens",
                    cause);
}

static int connect_local(const char *path, struct swl_error *error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (strlen(path) >= sizeof address.sun_path)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "a socket's path has at most %zu bytes; name it from a nearer folder",
                        sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    int fd = dial((struct sockaddr *)&address, sizeof address);
    return fd < 0 ? fail_to_connect(strerror(errno), error) : fd;
}

int swl_gdb_connect(const char *server, struct swl_error *error)
{
    const char *colon = strrchr(server, ':');
    if (!colon || strchr(server, '/'))
        return connect_local(server, error);
    char host[NI_MAXHOST];
    int brackets = server[0] == '[' && colon[-1] == ']', fd = -1;
    snprintf(host, sizeof host, "%.*s", (int)(colon - server) - 2 * brackets, server + brackets);
    struct addrinfo *found, hints = { .ai_socktype = SOCK_STREAM };
    int rc = getaddrinfo(*host ? host : NULL, colon + 1, &hints, &found);
    if (rc != 0)
        return fail_to_connect(gai_strerror(rc), error);
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        fd = dial(each->ai_addr, each->ai_addrlen);
    rc = fd < 0 ? fail_to_connect(strerror(errno), error) : fd;
    freeaddrinfo(found);
    return rc;
}

static bool fail(struct swl_gdb_link *link, const char *failure)
{
    link->failure = link->failure ?: failure;
    return false;
}

static bool put(struct swl_gdb_link *link, const char *bytes, size_t count)
{
    for (ssize_t sent; count && !link->failure; bytes += sent, count -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(link->fd, bytes, count, MSG_NOSIGNAL))) < 0)
            return fail(link, errno == EAGAIN ? "has stopped answering" : "has gone away");
    return !link->failure;
}

bool swl_gdb_send(struct swl_gdb_link *link, const char *text)
{
    uint8_t sum = 0;
    for (const char *at = text; *at; at++)
        sum += (uint8_t)*at;
    link->frame_bytes = (size_t)snprintf(link->frame, sizeof link->frame, "$%s#%02x", text, sum);
    return put(link, link->frame, link->frame_bytes);
}

bool swl_gdb_interrupt(struct swl_gdb_link *link)
{
    return put(link, "\x03", 1);
}

/* A runner that was itself held up looks once more, and a server that babbles on gets no longer. */
static bool refill(struct swl_gdb_link *link, struct swl_host_time deadline)
{
    struct pollfd watched = { link->fd, POLLIN, 0 };
    int ready;
    do {
        int64_t left_ms = (deadline.ns - swl_host_now().ns + 999999) / 1000000;
        if (left_ms <= 0 && link->input_end)
            return false;
        ready = poll(&watched, 1, left_ms > 0 ? (int)left_ms : 0);
    } while (ready < 0 && errno == EINTR);
    if (!ready)
        return false;
    ssize_t count = recv(link->fd, link->input, sizeof link->input, 0);
    link->input_at = 0;
    link->input_end = count > 0 ? (size_t)count : 0;
    return count > 0 || fail(link, "has gone away");
}

static bool next_byte(struct swl_gdb_link *link, struct swl_host_time deadline, char *byte)
{
    if (link->failure || (link->input_at == link->input_end && !refill(link, deadline)))
        return false;
    *byte = link->input[link->input_at++];
    return true;
}

static int digit_of(char letter)
{
    char lower = (char)(letter | 0x20);
    return letter >= '0' && letter <= '9' ? letter - '0'
           : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10
                                          : -1;
}

bool swl_gdb_from_hex(const char *digits, void *to, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        int high = digit_of(digits[2 * i]), low = high < 0 ? -1 : digit_of(digits[2 * i + 1]);
        if (low < 0)
            return false;
        ((uint8_t *)to)[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

/* Appends a byte or, after a star, so many more of the one before. */
static bool append(struct swl_gdb_link *link, char byte, bool is_count)
{
    size_t count = is_count ? (size_t)((uint8_t)byte - REPEAT_BIAS) : 1;
    if ((is_count && !link->packet_bytes) || count > SWL_GDB_MAX_PACKET_BYTES - link->packet_bytes)
        return fail(link, "has sent a malformed packet");
    memset(link->packet + link->packet_bytes,
           is_count ? link->packet[link->packet_bytes - 1] : byte, count);
    link->packet_bytes += count;
    return true;
}

/* Reads from after a packet's first byte, and says whether its checksum holds. */
static bool take_body(struct swl_gdb_link *link, bool *intact)
{
    struct swl_host_time deadline = { swl_host_now().ns + SEND_SECONDS * INT64_C(1000000000) };
    uint8_t sum = 0, stated;
    char byte, digits[2];
    link->packet_bytes = 0;
    for (bool star = false; next_byte(link, deadline, &byte) && byte != '#';) {
        sum += (uint8_t)byte;
        if ((star || byte != '*') && !append(link, byte, star))
            return false;
        star = !star && byte == '*';
    }
    link->packet[link->packet_bytes] = 0;
    if (!next_byte(link, deadline, &digits[0]) || !next_byte(link, deadline, &digits[1]))
        return fail(link, "has stopped answering");
    *intact = swl_gdb_from_hex(digits, &stated, 1) && stated == sum;
    return true;
}

bool swl_gdb_receive(struct swl_gdb_link *link, struct swl_host_time deadline)
{
    if (link->input_at == link->input_end)
        link->input_at = link->input_end = 0;
    for (char byte; next_byte(link, deadline, &byte);) {
        bool intact = false;
        if (byte == '-')
            put(link, link->frame, link->frame_bytes);
        /* A notification, which starts with a per cent sign, is not acknowledged. */
        if ((byte != '$' && byte != '%') || !take_body(link, &intact) || byte == '%')
            continue;
        /* A server may close as soon as it has answered, and the answer still counts. */
        put(link, intact ? "+" : "-", 1);
        if (intact)
            return true;
    }
    return false;
}

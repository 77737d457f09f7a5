#include "preload/wrap/names/sockets.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/base/kernel.h"
#include "common/base/text.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/name.h"

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in in;
        struct sockaddr_in6 in6;
        struct sockaddr_un un;
    };
    socklen_t size;
};

struct listener {
    uint16_t family, port; /* the key */
    profile_ref name;
};

enum { NAME_BYTES = 128 };

static bool is_internet(int family)
{
    return family == AF_INET || family == AF_INET6;
}

static void add_scheme(struct text *out, int family, int type)
{
    if (is_internet(family))
        text_add(out, type == SOCK_STREAM ? "tcp:" : type == SOCK_DGRAM ? "udp:" : "ip:");
    else
        text_add(out, family == AF_UNIX ? "unix:" : family == AF_NETLINK ? "netlink:" : "socket:");
}

static void add_ipv4(struct text *out, const uint8_t *bytes)
{
    text_format(out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

static void add_ipv6(struct text *out, const struct in6_addr *address)
{
    if (IN6_IS_ADDR_V4MAPPED(address)) {
        add_ipv4(out, address->s6_addr + 12);
        return;
    }
    /* The first longest run of two or more zero groups is left out. */
    int gap = -1, gap_length = 1;
    for (int i = 0, run = 0; i < 8; i++) {
        run = address->s6_addr16[i] ? 0 : run + 1;
        if (run > gap_length) {
            gap_length = run;
            gap = i + 1 - run;
        }
    }
    text_add(out, "[");
    for (int i = 0; i < 8; i++) {
        if (i == gap) {
            text_add(out, "::");
            i += gap_length - 1;
        } else {
            bool first = i == 0 || (gap >= 0 && i == gap + gap_length);
            text_format(out, first ? "%x" : ":%x", __builtin_bswap16(address->s6_addr16[i]));
        }
    }
    text_add(out, "]");
}

/* Returns false for an address that says nothing. */
static bool add_address(struct text *out, const struct address *address)
{
    if (is_internet(address->any.sa_family) && address->in.sin_port) {
        if (address->any.sa_family == AF_INET)
            add_ipv4(out, (const uint8_t *)&address->in.sin_addr);
        else
            add_ipv6(out, &address->in6.sin6_addr);
        text_format(out, ":%u", __builtin_bswap16(address->in.sin_port));
        return true;
    }
    size_t skip = offsetof(struct sockaddr_un, sun_path);
    if (address->any.sa_family != AF_UNIX || address->size <= skip)
        return false;
    const char *path = address->un.sun_path;
    if (!path[0]) {
        text_add(out, "@");
        path++;
        skip++;
    }
    text_append(out, path, strnlen(path, address->size - skip));
    return true;
}

static int type_of(int descriptor)
{
    int type = 0;
    socklen_t size = sizeof type;
    KERNEL(getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &size);
    return type;
}

static file_name name_at(int type, const struct address *address, const char *otherwise,
                         bool earned)
{
    TEXT_LOCAL(name, NAME_BYTES);
    add_scheme(&name, address->any.sa_family, type);
    if (!add_address(&name, address)) {
        if (!otherwise)
            return 0;
        text_add(&name, otherwise);
    }
    return name_of_text(name.bytes, name.size, earned);
}

/* The length of a Unix socket's path, or 0 if the address has none. */
static size_t path_length(const struct address *address)
{
    size_t skip = offsetof(struct sockaddr_un, sun_path);
    return address->any.sa_family == AF_UNIX && address->size > skip
               ? strnlen(address->un.sun_path, address->size - skip)
               : 0;
}

static file_name name_at_path(const struct address *address, bool earned)
{
    return absolute_name(&(struct absolute_request){address->un.sun_path, "unix:", 0,
                                                    (uint16_t)path_length(address), earned});
}

/* The kernel keeps a path as it was bound, perhaps by a process in another folder. */
static file_name name_as_bound(int type, const struct address *address, const char *otherwise,
                               bool earned)
{
    size_t length = path_length(address);
    const char *path = address->un.sun_path;
    struct stat status;
    bool is_here = length && length < sizeof address->un.sun_path &&
                   (*path == '/' ||
                    (!KERNEL(newfstatat, AT_FDCWD, path, &status, 0) && S_ISSOCK(status.st_mode)));
    return is_here ? name_at_path(address, earned) : name_at(type, address, otherwise, earned);
}

static bool ask(long call, int descriptor, struct address *address)
{
    *address = (struct address){.size = sizeof address->un};
    bool known = !kernel_call(call, descriptor, (long)address, (long)&address->size, 0, 0, 0);
    if (address->size > sizeof address->un)
        address->size = sizeof address->un;
    return known;
}

static struct listener *listener_at(const struct address *address, size_t size)
{
    struct listener key = {address->any.sa_family, address->in.sin_port, 0};
    profile_ref ref = is_internet(key.family)
                          ? intern_object(INTERN_LISTENER, &key, offsetof(struct listener, name),
                                          size, STORE_DETAIL)
                          : 0;
    return ref ? mapping_at(ref) : NULL;
}

file_name sockets_name(int descriptor, bool earned)
{
    struct address local, peer;
    ask(SYS_getsockname, descriptor, &local);
    int type = type_of(descriptor);
    if (!ask(SYS_getpeername, descriptor, &peer))
        return name_as_bound(type, &local, "unconnected", earned);
    const struct listener *listener = type == SOCK_STREAM ? listener_at(&local, 0) : NULL;
    if (listener && listener->name)
        return listener->name;
    bool peer_is_unnamed = peer.any.sa_family == AF_UNIX && peer.size <= sizeof(sa_family_t);
    return name_as_bound(type, peer_is_unnamed ? &local : &peer, "pair", earned);
}

file_name sockets_name_new(int domain, int type, bool pair)
{
    struct address none = {.any.sa_family = (sa_family_t)domain};
    return name_at(type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC), &none, pair ? "pair" : "unconnected",
                   true);
}

file_name sockets_name_at(int descriptor, const void *address, unsigned size, bool disconnects)
{
    struct address copy = {.size = size < sizeof copy.un ? size : sizeof copy.un};
    if (size < sizeof(sa_family_t))
        return 0;
    memcpy(&copy, address, copy.size);
    if (path_length(&copy))
        return name_at_path(&copy, false);
    return name_at(is_internet(copy.any.sa_family) ? type_of(descriptor) : 0, &copy,
                   disconnects ? "unconnected" : NULL, false);
}

void sockets_note_listener(int descriptor)
{
    struct address local;
    struct listener *listener =
        ask(SYS_getsockname, descriptor, &local) ? listener_at(&local, sizeof *listener) : NULL;
    file_name name = listener ? name_at(SOCK_STREAM, &local, "unconnected", true) : 0;
    if (listener && !name_hash(name))
        listener->name = name_ref(name);
}

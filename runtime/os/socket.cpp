#include "runtime/os/socket.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace rowflow {
namespace {

union SocketAddress {
    sockaddr_in6 v6;
    sockaddr_in v4;
    sockaddr any;
};

void copyAddress(const SocketAddress& from, __be16& port, void* address) {
    if (from.any.sa_family == AF_INET) {
        port = from.v4.sin_port;
        std::memcpy(address, &from.v4.sin_addr, sizeof from.v4.sin_addr);
    } else {
        port = from.v6.sin6_port;
        std::memcpy(address, &from.v6.sin6_addr, sizeof from.v6.sin6_addr);
    }
}

template <class Body>
struct NetlinkMessage {
    nlmsghdr header;
    Body body;
};

}

void keepAlive(int connection) {
    // A Unix socket refuses these, and needs none.
    for (const auto& [level, option, value] : {std::array<int, 3>{SOL_SOCKET, SO_KEEPALIVE, 1},
                                               {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                               {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                               {IPPROTO_TCP, TCP_KEEPCNT, 3}})
        ::setsockopt(connection, level, option, &value, sizeof value);
}

std::optional<uid_t> userOfPeer(int connection) {
    SocketAddress own{};
    SocketAddress peer{};
    socklen_t ownSize = sizeof own;
    socklen_t peerSize = sizeof peer;
    if (::getsockname(connection, &own.any, &ownSize) != 0 ||
        ::getpeername(connection, &peer.any, &peerSize) != 0)
        return std::nullopt;

    // TCP has no SO_PEERCRED, so this asks the kernel for the socket with the opposite addresses, as ss does.
    NetlinkMessage<inet_diag_req_v2> request{};
    request.header = {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0};
    request.body.sdiag_family = peer.any.sa_family;
    request.body.sdiag_protocol = IPPROTO_TCP;
    inet_diag_sockid& wanted = request.body.id;
    copyAddress(peer, wanted.idiag_sport, wanted.idiag_src);
    copyAddress(own, wanted.idiag_dport, wanted.idiag_dst);
    wanted.idiag_if = ::if_nametoindex("lo");
    wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

    const int kernel = ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return std::nullopt;
    NetlinkMessage<inet_diag_msg> reply{};
    const bool isAnswered = ::send(kernel, &request, sizeof request, 0) == sizeof request &&
                            ::recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
                            reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    ::close(kernel);
    // For want of the connection the kernel gives a listener on its port, and a closed one is said to be
    // root's.
    if (!isAnswered || reply.body.id.idiag_dport != wanted.idiag_dport || reply.body.idiag_inode == 0)
        return std::nullopt;
    return reply.body.idiag_uid;
}

}

#include "connections/sql/server_socket.h"

#include "connections/sql/in_background.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace rowflow {

ServerSocket::ServerSocket(int socket) : socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
    // A Unix socket refuses these, and needs none.
    for (const auto& [level, option, value] : {std::array<int, 3>{SOL_SOCKET, SO_KEEPALIVE, 1},
                                               {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                               {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                               {IPPROTO_TCP, TCP_KEEPCNT, 3}})
        ::setsockopt(socket_, level, option, &value, sizeof value);
}

ServerSocket::~ServerSocket() {
    ::close(socket_);
}

void ServerSocket::breakOff() const {
    ::shutdown(socket_, SHUT_RDWR);
}

void ServerSocket::cancel(std::function<void()> askServer) const {
    inBackground(std::move(askServer)).wait_for(std::chrono::milliseconds(500));
    breakOff();
}

}

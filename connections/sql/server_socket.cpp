#include "connections/sql/server_socket.h"

#include "connections/sql/in_background.h"
#include "runtime/os/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace rowflow {

ServerSocket::ServerSocket(int socket) : socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
    keepAlive(socket_);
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

#pragma once

#include <functional>

namespace rowflow {

/// A second hold on a client library's socket. The library closes its own when the connection breaks, and
/// that number could then be another socket's.
class ServerSocket {
public:
    /// Also has the system notice within about a minute that the other end is gone.
    explicit ServerSocket(int socket);
    ServerSocket(const ServerSocket&) = delete;
    ServerSocket& operator=(const ServerSocket&) = delete;
    ~ServerSocket();

    /// Ends any wait on the socket, even if the server is out of reach.
    void breakOff() const;
    /// For `Session::interrupt`: gives `askServer` a moment on another thread, and then breaks off.
    void cancel(std::function<void()> askServer) const;

private:
    int socket_;
};

}

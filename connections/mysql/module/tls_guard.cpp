#include "connections/mysql/module/tls_guard.h"

#include <sys/socket.h>

/// The library exports it for its tracing plugins, and installs no header for it.
extern "C" int ma_pvio_register_callback( // NOLINT(readability-identifier-naming)
    my_bool add, void (*callback)(int, MYSQL*, const unsigned char*, size_t));

namespace rowflow {
namespace {

constexpr size_t headerSize = 4;

/// The guard that waits for a greeting on this thread.
thread_local TlsGuard* waiting = nullptr;

size_t numberAt(std::string_view bytes, size_t at, size_t size) {
    size_t number = 0;
    while (size-- > 0)
        number = number << 8 | static_cast<unsigned char>(bytes[at + size]);
    return number;
}

/// A greeting has the protocol's version, the server's up to a zero, 13 other bytes, and then the flags.
bool offersTls(std::string_view greeting) {
    constexpr size_t zeroToFlags = 14;
    const size_t zero = greeting.find('\0', 1);
    return zero != std::string_view::npos && zero + zeroToFlags + 2 <= greeting.size() &&
           (numberAt(greeting, zero + zeroToFlags, 2) & CLIENT_SSL) != 0;
}

}

void TlsGuard::install() {
    ma_pvio_register_callback(1, watch);
}

TlsGuard::TlsGuard(bool needsTls) {
    waiting = needsTls ? this : nullptr;
}

TlsGuard::~TlsGuard() {
    waiting = nullptr;
}

void TlsGuard::watch(int isWrite, MYSQL* mysql, const unsigned char* bytes, size_t size) {
    if (!waiting || isWrite != 0 || static_cast<ssize_t>(size) <= 0)
        return;
    const std::string_view packet = waiting->greeting_.append(reinterpret_cast<const char*>(bytes), size);
    if (packet.size() < headerSize || packet.size() < headerSize + numberAt(packet, 0, 3))
        return;
    const std::string_view greeting = packet.substr(headerSize, numberAt(packet, 0, 3));
    if (!offersTls(greeting)) {
        ::shutdown(mysql_get_socket(mysql), SHUT_RDWR);
        // An error in place of the greeting has its own reason.
        waiting->hasCutOff_ = !greeting.starts_with('\xFF');
    }
    waiting = nullptr;
}

}

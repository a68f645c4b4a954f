#pragma once

#include <mysql.h>

#include <string>

namespace rowflow {

/// Unless it is to check the server's name, the client library logs in unencrypted where the server offers no
/// TLS. While a guard lives, it cuts such a connection of its thread off before the library has sent
/// anything.
class TlsGuard {
public:
    /// Once, before the first connection.
    static void install();

    explicit TlsGuard(bool needsTls);
    TlsGuard(const TlsGuard&) = delete;
    TlsGuard& operator=(const TlsGuard&) = delete;
    ~TlsGuard();

    bool hasCutOff() const { return hasCutOff_; }

private:
    static void watch(int isWrite, MYSQL* mysql, const unsigned char* bytes, size_t size);

    std::string greeting_;
    bool hasCutOff_ = false;
};

}

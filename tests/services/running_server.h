#pragma once

#include "tests/services/service_flow.h"

#include <QProcess>

namespace rowflow::test {

/// `flowrun serve` on loopback, with its state in a test's folder. JSON is written as for `json`.
class RunningServer {
public:
    static constexpr const char* config = "/druid/coordinator/v1/lookups/config";
    static constexpr const char* status = "/druid/coordinator/v1/lookups/status";
    static constexpr const char* introspect = "/druid/v1/lookups/introspect";

    /// With a token, requests carry it.
    explicit RunningServer(const FlowFolder& folder, QStringList options = {}, std::string token = {});
    ~RunningServer() { kill(); }

    /// On the port that it had before. Throws if it does not come up.
    void start();
    void kill();

    std::string url() const { return fmt::format("http://127.0.0.1:{}", port_); }
    int port() const { return port_; }
    qint64 processId() const { return process_.processId(); }
    /// All that it has printed.
    std::string log();

    /// These give the status, and then any body with ' for ".
    std::string get(const std::string& path) const { return ask("GET", path); }
    std::string ask(const std::string& method, const std::string& path, const std::string& body = "") const;
    /// `headers` are all but the length, each with its line end.
    std::string askWith(const std::string& start, const std::string& headers,
                        const std::string& body = "") const;
    /// Posts a spec with the members `factory` at `place`, such as "__default/id".
    std::string post(const std::string& place, const std::string& version, const std::string& factory) const;
    std::string entries(const std::string& id) const { return get(introspect + ('/' + id)); }

private:
    QProcess process_;
    QStringList options_;
    std::string token_;
    std::string log_;
    int port_ = 0;
};

}

#pragma once

#include "tests/services/service_flow.h"

#include <deque>

namespace rowflow::test {

/// A stand-in for Salesforce with its published limits, and a log-in host apart from the instance. It has the
/// objects Account, Contact, Task and Attachment. It evaluates only `FIELD IN (…)` on accounts and
/// `IsDeleted = false` on tasks: other conditions hold for all.
class MockOrg {
public:
    /// The first account has the id 001D000000IRFma, and the others are `Account N` with ids from `idOf`.
    explicit MockOrg(int accounts = 3);

    static std::string idOf(int account);
    /// The members of a connection, as for ServiceFlow.
    std::string connection(const std::string& auth = "'clientSecret': 'hush'") const;

    std::vector<std::string> queries() const;
    /// Gives this reply to the next query, or request for a further page, in place of its records.
    void answerNext(WebReply reply);
    void endSessions();

private:
    WebReply logIn(const WebRequest& request);
    WebReply serve(const WebRequest& request);
    WebReply query(const std::string& soql, bool all);
    WebReply page(size_t cursor, size_t first) const;

    mutable std::mutex mutex_;
    std::string clientId_;
    std::vector<Json> accounts_;
    std::vector<std::string> queries_;
    std::deque<WebReply> scripted_;
    std::vector<std::vector<Json>> cursors_;
    std::string session_;
    std::string refreshToken_ = "refresh0";

public:
    const WebServer instance;
    const WebServer login;
};

}

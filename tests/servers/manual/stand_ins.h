#pragma once

#include "tests/services/mock_org.h"
#include "tests/streams/mock_kafka.h"

#include <QMap>

namespace rowflow::test {

/// The servers that the manual's examples name, on loopback and with the rows that they ask for.
class StandIns {
public:
    StandIns();

    /// The text with their addresses in place of the manual's. Throws if it names any other.
    QString redirect(QString text) const;
    /// The secrets and other variables that the manual takes for granted.
    QMap<QString, QString> variables() const;
    /// The connections that a page may use without declaring them.
    Json connections() const;

    /// Returns once a server that the redirected command starts is listening.
    void awaitServer(const QString& command) const;

private:
    const WebServer api_;
    const MockOrg org_;
    MockKafka kafka_;
    /// For the servers that pages start themselves: the manual's port, and a free one.
    QMap<QString, QString> ports_;
};

}

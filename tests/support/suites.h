#pragma once

#include <QTest>

#include <memory>
#include <string>

namespace rowflow::test {

bool addSuite(std::unique_ptr<QObject> (*create)());

/// Runs every suite of this program, or only the one that the first argument names.
int runSuites(int argc, char** argv);

}

/// Adds a Qt Test class to the test program that it is linked into.
#define ROWFLOW_SUITE(Suite)                                                                                 \
    static const bool added##Suite =                                                                         \
        rowflow::test::addSuite([]() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });

/// QCOMPARE for std::string, which shows both texts when they differ.
#define COMPARE_TEXT(actual, expected)                                                                       \
    QCOMPARE(QString::fromStdString(std::string(actual)), QString::fromStdString(std::string(expected)))

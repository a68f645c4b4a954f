#pragma once

#include <QStringList>

#include <vector>

namespace rowflow::test {

/// A fenced block.
struct ManualExample {
    /// Such as "docs/flows.md:12".
    QString place;
    QString language;
    QString text;
    /// Where the paragraph before it ends in a file's name and a colon.
    QString fileName;
};

/// What the tests need of a page of Markdown.
struct ManualPage {
    /// `path` starts from the top of the source tree.
    explicit ManualPage(const QString& path);

    std::vector<ManualExample> examples;
    QStringList linkTargets;
    /// Those of its headings, as GitHub makes them.
    QStringList anchors;
};

QStringList manualPaths();

/// Empty where there is no such file.
QString sourceText(const QString& path);

}

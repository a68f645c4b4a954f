#pragma once

#include <QString>

#include <vector>

namespace rowflow {

/// A stretch of a cell as it is drawn. A stand-in is a sign for characters that could not be seen.
struct TextRun {
    QString text;
    bool isStandIn = false;
};
std::vector<TextRun> visibleRuns(const QString& text);
/// The runs as one text.
QString visibleText(const QString& text);

/// Whether it has white space at an end, or a character that cannot be seen.
bool isUntidy(const QString& text);

}

#pragma once

#include <QString>
#include <QStringList>

#include <filesystem>
#include <string>
#include <vector>

namespace rowflow {

inline QString toQt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}
QStringList toQtList(const std::vector<std::string>& texts);
QString pathText(const std::filesystem::path& path);

/// 1,234,567.
QString groupedNumber(uint64_t number);
/// "1 row", "2 rows".
QString counted(uint64_t number, const QString& noun);
/// "12 ms", "3.4 s".
QString durationText(double seconds);
QString capitalised(QString text);
/// "unmatched left" for `unmatchedLeft`.
QString portLabel(const std::string& name);

/// A cell for the clipboard, with an apostrophe before what a spreadsheet would run.
QString inertCell(const QString& text);

/// A tool tip that shows the text as it is, even where it looks like markup.
QString plainTip(const QString& text);
/// Help as rich text, with what stands in backticks set as code.
QString helpMarkup(std::string_view help);

}

#include "app/editor/model/wording.h"

#include "connections/formats/csv/spreadsheet_formula.h"
#include "runtime/text/count_of.h"

#include <QRegularExpression>

namespace rowflow {

QStringList toQtList(const std::vector<std::string>& texts) {
    QStringList list;
    for (const std::string& text : texts)
        list << toQt(text);
    return list;
}

QString pathText(const std::filesystem::path& path) {
    return toQt(path.string());
}

QString groupedNumber(uint64_t number) {
    return toQt(digitsOf(number));
}

QString counted(uint64_t number, const QString& noun) {
    return toQt(countOf(number, noun.toStdString()));
}

QString durationText(double seconds) {
    if (seconds < 0.001)
        return "<1 ms";
    return seconds < 1 ? QString::number(seconds * 1000, 'f', 0) + " ms"
                       : QString::number(seconds, 'f', 1) + " s";
}

QString capitalised(QString text) {
    return text.replace(0, 1, text.left(1).toUpper());
}

QString portLabel(const std::string& name) {
    static const QRegularExpression hump("(?<=[a-z])(?=[A-Z])");
    return toQt(name).replace(hump, " ").toLower();
}

QString inertCell(const QString& text) {
    return text.startsWith('=') || isSpreadsheetFormula(text.toStdString()) ? '\'' + text : text;
}

QString plainTip(const QString& text) {
    return text.isEmpty() ? text
                          : "<p style='white-space:pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

QString helpMarkup(std::string_view help) {
    static const QRegularExpression code("`([^`]*)`");
    return "<span>" + toQt(help).toHtmlEscaped().replace(code, "<code>\\1</code>") + "</span>";
}

}

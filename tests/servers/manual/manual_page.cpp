#include "tests/servers/manual/manual_page.h"

#include <QDir>
#include <QRegularExpression>

#include <stdexcept>

namespace rowflow::test {
namespace {

QString anchorOf(const QString& heading, const QStringList& taken) {
    static const QRegularExpression dropped("[^\\w -]", QRegularExpression::UseUnicodePropertiesOption);
    const QString plain = heading.toLower().remove(dropped).replace(' ', '-');
    QString anchor = plain;
    for (int repeat = 1; taken.contains(anchor); ++repeat)
        anchor = plain + '-' + QString::number(repeat);
    return anchor;
}

}

ManualPage::ManualPage(const QString& path) {
    static const QRegularExpression fence("^( *)(```+|~~~+)(.*)");
    static const QRegularExpression heading("^#+ (.*)");
    static const QRegularExpression namedFile("`([\\w-]+(?:\\.[a-z]+)+)`:\\s*$");
    static const QRegularExpression code("`[^`]*`");
    static const QRegularExpression link("\\]\\(([^)]*)\\)");
    const QStringList lines = sourceText(path).split('\n');
    QString prose;
    for (qsizetype line = 0; line < lines.size(); ++line) {
        const QRegularExpressionMatch opening = fence.match(lines[line]);
        if (!opening.hasMatch()) {
            prose += lines[line] + '\n';
            if (const QRegularExpressionMatch found = heading.match(lines[line]); found.hasMatch())
                anchors += anchorOf(found.captured(1), anchors);
            continue;
        }
        ManualExample example{QString("%1:%2").arg(path).arg(line + 1), opening.captured(3), "",
                              namedFile.match(prose).captured(1)};
        const qsizetype end = lines.indexOf(opening.captured(1) + opening.captured(2), line + 1);
        if (end < 0)
            throw std::runtime_error(example.place.toStdString() + ": the block is never closed.");
        while (++line < end)
            example.text += lines[line].mid(opening.capturedLength(1)) + '\n';
        examples.push_back(example);
        prose += "(an example)\n";
    }
    for (const QRegularExpressionMatch& found : link.globalMatch(prose.remove(code)))
        linkTargets += found.captured(1);
}

QStringList manualPaths() {
    QStringList paths{"README.md", "CHANGELOG.md", "tests/README.md"};
    for (const QString& name : QDir(ROWFLOW_SOURCE_DIR "/docs").entryList({"*.md"}))
        paths += "docs/" + name;
    return paths;
}

QString sourceText(const QString& path) {
    QFile file(ROWFLOW_SOURCE_DIR "/" + path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

}

#include "app/editor/model/flow_files.h"

#include "app/editor/model/wording.h"
#include "runtime/flow/document.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>
#include <QSettings>
#include <QStandardPaths>
#include <QUrl>

namespace rowflow {

QDir userFolder(const QString& name) {
    QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/rowflow/" + name);
    folder.mkpath(".");
    return folder;
}

std::vector<Example> examplesIn(const QString& folder) {
    std::vector<Example> examples;
    for (const QFileInfo& file :
         QDir(folder).entryInfoList({QString('*') + flowSuffix}, QDir::Files, QDir::Size | QDir::Reversed)) {
        Example& example = examples.emplace_back(
            Example{file.filePath(), capitalised(file.baseName().replace('-', ' ').replace('_', ' '))});
        try {
            example.description = toQt(loadFlow(file.filesystemFilePath()).description);
        } catch (const Error& error) {
            example.description = toQt(error.what());
        }
    }
    return examples;
}

QString ownCopyOf(const QString& example) {
    namespace fs = std::filesystem;
    const QDir own = userFolder("examples");
    std::error_code failure;
    fs::copy(QFileInfo(example).filesystemAbsolutePath(), own.filesystemPath(),
             fs::copy_options::recursive | fs::copy_options::skip_existing, failure);
    return failure ? example : own.filePath(QFileInfo(example).fileName());
}

QStringList recentFlows() {
    QStringList paths = QSettings().value("recent").toStringList();
    paths.removeIf([](const QString& path) { return !QFile::exists(path); });
    return paths;
}

void rememberRecent(const QString& path) {
    QStringList paths = QStringList(path) + recentFlows();
    paths.removeDuplicates();
    QSettings().setValue("recent", paths.mid(0, 10));
}

QStringList localFilesIn(const QMimeData& dragged) {
    QStringList paths;
    for (const QUrl& url : dragged.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

QStringList copiedFiles() {
    const QMimeData* copied = QGuiApplication::clipboard()->mimeData();
    if (!copied)
        return {};
    const QFileInfo named(copied->text().trimmed());
    return named.isAbsolute() && named.isFile() ? QStringList(named.filePath()) : localFilesIn(*copied);
}

}

#pragma once

#include <QDir>

class QMimeData;

namespace rowflow {

inline constexpr const char* flowSuffix = ".flow.json";

/// A folder among the user's data for Rowflow, created if need be.
QDir userFolder(const QString& name);

struct Example {
    QString path;
    QString title;
    QString description;
};

/// The shortest flow first, since it is the easiest to follow.
std::vector<Example> examplesIn(const QString& folder);

/// Copies the example and its data to the user's own folder, where it can be changed and run, and gives
/// its path there. Files that are there already are left as the user has them.
QString ownCopyOf(const QString& example);

/// Newest first, and only those that still exist.
QStringList recentFlows();
void rememberRecent(const QString& path);

QStringList localFilesIn(const QMimeData& dragged);
/// On the clipboard: as a file manager copies them, or one whole path as text.
QStringList copiedFiles();

}

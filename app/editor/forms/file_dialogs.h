#pragma once

#include <QStringList>

#include <functional>

class QWidget;

namespace rowflow {

// Each opens a dialog over `parent` and returns at once. A filter is like "CSV files (*.csv)".

using FileChosen = std::function<void(const QString& path)>;

/// A name without an ending gets that of the filter that is chosen. With `replaces`, it asks before it gives
/// a file that exists.
void chooseFileToSave(QWidget* parent, const QString& title, const QString& suggestion,
                      const QStringList& filters, const FileChosen& chosen, bool replaces = true);

void chooseFileToOpen(QWidget* parent, const QString& title, const QString& folder, const FileChosen& chosen);

}

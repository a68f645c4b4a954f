#pragma once

#include "analysis/diagnosis.h"

#include <QTreeWidget>

namespace rowflow {

/// Keys with their counts of rows, a column for each part, drawn so that hidden characters show.
class KeyTable : public QTreeWidget {
public:
    KeyTable();

    void showExamples(const CauseCount& cause, const Diagnosis& diagnosis);
    void showDuplicates(const Diagnosis& diagnosis);

private:
    void start(const QStringList& headings);
    /// The cells go from the second column on, and `remark` into the last.
    void addKey(uint64_t rows, const KeyCells& cells, const QString& remark);
    void fitColumns();
    void copySelected() const;
};

}

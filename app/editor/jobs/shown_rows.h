#pragma once

#include "runtime/run/run.h"

#include <QStringList>

namespace rowflow {

/// Of the cells that are shown.
struct ColumnProfile {
    int nulls = 0;
    int empties = 0;
    int distinct = 0;
    /// Cells with white space at an end, or a character that cannot be seen.
    int untidy = 0;
    QString least;
    QString greatest;
    /// The values that repeat most, with their counts.
    std::vector<std::pair<QString, int>> commonest;
};

struct ShownColumn {
    QString name;
    QString type;
    bool isGuessed = false;
    bool isNumeric = false;
    bool isOverwritten = false;
    std::vector<std::optional<QString>> cells;
    ColumnProfile profile;
};

/// The first rows of a port, ready to be painted.
struct ShownRows {
    static constexpr size_t mostRows = 1000;

    std::vector<ShownColumn> columns;
    int rows = 0;
    /// Such as "First 1,000 of 5,000 rows".
    QString summary;
    bool isSample = false;
    /// What the user should know before trusting the rows.
    QStringList warnings;
    /// How the node works, and how many of its rows matched.
    QStringList explanation;
    /// Why there is no table.
    QString obstacle;
};

using ShownRowsPtr = std::shared_ptr<const ShownRows>;

/// A dry run that reads as little as gives true rows at `tap`.
RunOptions previewOptions(const PortName& tap, const Environment& environment);

ShownRowsPtr rowsAt(const Plan& plan, const RunReport& report, const PortName& tap);
ShownRowsPtr noRows(const QString& obstacle);

}

#pragma once

#include "app/editor/jobs/finding.h"
#include "runtime/run/row_store.h"

#include <QStringList>

namespace rowflow {

/// The rows of a port, and what the user should know of them.
struct ShownRows {
    enum class Extent : uint8_t {
        Whole,
        /// More are on their way.
        Growing,
        /// Only the start, and no more will come.
        Start,
    };

    /// Null where there is no table.
    std::shared_ptr<const RowStore> store;
    Extent extent = Extent::Whole;
    /// Why there is no table.
    QString obstacle;
    /// Those whose values the node replaces.
    std::vector<std::string> overwritten;
    /// To follow the number of rows, such as "98% matched".
    QStringList figures;
    /// Takes the place of both.
    QString caption;
    /// The gravest first.
    std::vector<Finding> findings;
    /// How the node works.
    QStringList explanation;
    /// What it would take from servers to have all rows, where that is why they are not there.
    QString cost;

    bool isWhole() const { return store && extent == Extent::Whole; }
    /// Such as "5,000 rows · 98% matched".
    QString summary() const;
};

using ShownRowsPtr = std::shared_ptr<const ShownRows>;

ShownRowsPtr noRows(const QString& obstacle);

/// A store that is freed off the GUI thread, since that takes a while.
std::shared_ptr<RowStore> makeStore(const Schema& columns);

}

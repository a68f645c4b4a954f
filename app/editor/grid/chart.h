#pragma once

#include "analysis/results/row_view.h"
#include "runtime/plan/registry.h"

#include <QPainter>

namespace rowflow {

struct ChartRequest {
    enum class Kind : uint8_t { Bar, Line };

    Kind kind = Kind::Bar;
    /// The column along the bottom.
    size_t across = 0;
    /// The column that is summed for each of its values. Without one, the rows are counted.
    std::optional<size_t> summed;
};

struct Chart {
    struct Point {
        QString label;
        double height;
        /// Along the bottom, in any unit.
        double place;
    };

    ChartRequest::Kind kind = ChartRequest::Kind::Bar;
    QString title;
    std::vector<Point> points;
};

/// Blocks. Throws an Error that says why the rows have no such chart.
Chart chartOf(const RowView& view, const ChartRequest& request, const Registry& registry);

void paintChart(QPainter& painter, const QRectF& area, const Chart& chart);

}

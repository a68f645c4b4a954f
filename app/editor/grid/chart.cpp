#include "app/editor/grid/chart.h"

#include "analysis/results/histogram_bins.h"
#include "analysis/results/view_runs.h"
#include "analysis/results/visible_text.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"

#include <QPainterPath>

namespace rowflow {
namespace {

using ChartKind = ChartRequest::Kind;

/// About five round numbers that take in zero and every point.
std::vector<BinEdge> ticksOf(const Chart& chart) {
    double least = 0;
    double greatest = 0;
    for (const Chart::Point& point : chart.points) {
        least = std::min(least, point.height);
        greatest = std::max(greatest, point.height);
    }
    constexpr int fineness = 3;
    greatest = least == greatest ? 1 : greatest;
    std::vector<BinEdge> ticks = binEdges(Type::Decimal, least, least + (greatest - least) * fineness);
    while (ticks.size() > 2 && ticks[ticks.size() - 2].place >= greatest)
        ticks.pop_back();
    if (ticks.empty())
        return {{least, fmt::format("{:g}", least)}, {greatest, fmt::format("{:g}", greatest)}};
    return ticks;
}

constexpr double narrowestLabelledBar = 36;

/// The height that the labels need where they must stand on end for each bar to have one, and else 0.
double heightOfUprightLabels(const QFontMetricsF& metrics, const Chart& chart, double width) {
    const double slot = width / static_cast<double>(chart.points.size());
    if (chart.kind != ChartKind::Bar || slot > narrowestLabelledBar)
        return 0;
    double widest = 0;
    for (const Chart::Point& point : chart.points)
        widest = std::max(widest, metrics.horizontalAdvance(point.label));
    return widest + 4 > slot ? std::ceil(widest) + 1 : 0;
}

void paintUprightLabels(QPainter& painter, const QRectF& strip, const Chart& chart) {
    const double slot = strip.width() / static_cast<double>(chart.points.size());
    QFont font = painter.font();
    font.setPixelSize(std::min(QFontInfo(font).pixelSize(), std::max(7, static_cast<int>(slot))));
    painter.save();
    painter.setFont(font);
    painter.translate(strip.bottomLeft());
    painter.rotate(-90);
    QRectF room(0, 0, strip.height(), slot);
    for (const Chart::Point& point : chart.points) {
        painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                         QFontMetricsF(font).elidedText(point.label, Qt::ElideRight, room.width()));
        room.translate(0, slot);
    }
    painter.restore();
}

/// As many as have room, evenly spaced, and none left of `edge`.
void paintLabelsBelow(QPainter& painter, const QRectF& strip, double edge, const Chart& chart,
                      const std::function<double(double)>& xOf) {
    const QFontMetricsF metrics(painter.font());
    const double slot = strip.width() / static_cast<double>(chart.points.size());
    const double widest = chart.kind == ChartKind::Bar && slot > narrowestLabelledBar ? slot - 4 : 110;
    double free = -1e9;
    for (const Chart::Point& point : chart.points) {
        const QString text = metrics.elidedText(point.label, Qt::ElideRight, widest);
        const double width = metrics.horizontalAdvance(text);
        const double left = std::max(edge, std::min(xOf(point.place) - width / 2, strip.right() + 8 - width));
        if (left < free)
            continue;
        painter.drawText(QPointF(left, strip.top() + metrics.ascent()), text);
        free = left + width + (widest < 110 ? 2 : 12);
    }
}

}

Chart chartOf(const RowView& view, const ChartRequest& request, const Registry& registry) {
    const size_t mostPoints = request.kind == ChartKind::Bar ? 40 : 20'000;
    const Field& across = view.schema()[request.across];
    const bool hasClock = across.type.type == Type::Timestamp || across.type.type == Type::Instant;
    const std::string summed = request.summed ? view.schema()[*request.summed].name : "";
    // A message about a cell begins with one of these names.
    const std::string measure = request.summed ? "Sum of " + summed : "Rows";
    const std::string height = measure == across.name ? measure + ' ' : measure;
    const auto field = [](const std::string& name, const std::string& expression) {
        return Json::array({Json::object({{"name", name}, {"expression", expression}})});
    };
    const auto totalsBy = [&](const std::string& key) {
        const Json config = Json::object(
            {{"groupBy", field(across.name, key)},
             {"fields", field(height, request.summed ? "SUM(" + quoteName(summed) + ')' : "COUNT(*)")}});
        return resultOf(view, {{.type = "aggregate", .config = config}}, registry);
    };
    std::shared_ptr<const RowStore> totals = totalsBy(quoteName(across.name));
    std::string unit;
    for (const char* coarser : {"day", "month", "year"}) {
        if (isTime(across.type.type) && totals->rows() > mostPoints &&
            (hasClock || !unit.empty() || *coarser != 'd'))
            totals = totalsBy(
                fmt::format("CAST(DATE_TRUNC('{}', {}) AS date)", unit = coarser, quoteName(across.name)));
    }
    const bool isCut = totals->rows() > mostPoints;
    if (isCut && request.kind == ChartKind::Line)
        throw RunError(
            "a line has at most {} points, and this would have {}. Choose a column with fewer values.",
            groupedNumber(mostPoints).toStdString(), groupedNumber(totals->rows()).toStdString());
    const bool hasAxis = (isNumber(across.type.type) || isTime(across.type.type)) && !isCut;
    // A few names keep the order that the rows have, as months do.
    const Arrangement order{.order = hasAxis ? std::vector<SortColumn>{{across.name}}
                                     : isCut ? std::vector<SortColumn>{{height, true}}
                                             : std::vector<SortColumn>()};
    const Batch rows = arrange(totals, order, registry)
                           .view.page(0, std::min(totals->rows(), mostPoints), std::vector<size_t>{0, 1});

    Chart chart{
        request.kind,
        toQt(measure) + " by " + (unit.empty() ? "" : toQt(unit) + " of ") + toQt(across.name) +
            (isCut ? QString(": the largest %1 of ").arg(mostPoints) + groupedNumber(totals->rows()) : "")};
    const std::vector<double> places =
        hasAxis && request.kind == ChartKind::Line ? placesOnAxis(rows.columns[0]) : std::vector<double>();
    const std::vector<double> heights = placesOnAxis(rows.columns[1]);
    for (size_t row = 0; row < rows.rows; ++row) {
        const double place = places.empty() ? static_cast<double>(row) : places[row];
        if (std::isfinite(heights[row]) && std::isfinite(place))
            chart.points.push_back(
                {visibleText(cellText(*rows.columns[0], row).value_or("NULL")), heights[row], place});
    }
    if (const size_t lost = rows.rows - chart.points.size(); lost > 0)
        chart.title +=
            ", without " + groupedNumber(lost) + " that " + (lost == 1 ? "has" : "have") + " no value";
    return chart;
}

void paintChart(QPainter& painter, const QRectF& area, const Chart& chart) {
    const Theme& colours = theme();
    painter.fillRect(area, colours.surface);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(boldFont());
    painter.setPen(colours.text);
    const double line = painter.fontMetrics().height();
    painter.drawText(
        area.adjusted(12, 6, -12, 0), Qt::AlignLeft | Qt::AlignTop,
        QFontMetricsF(painter.font()).elidedText(chart.title, Qt::ElideMiddle, area.width() - 24));
    if (chart.points.empty())
        return;
    painter.setFont(smallFont());
    const std::vector<BinEdge> ticks = ticksOf(chart);
    double margin = 0;
    for (const BinEdge& tick : ticks)
        margin = std::max<double>(margin,
                                  painter.fontMetrics().horizontalAdvance(withThousands(toQt(tick.label))));
    QRectF plot = area.adjusted(margin + 20, line + 20, -16, -10);
    const double upright = std::min(heightOfUprightLabels(QFontMetricsF(painter.font()), chart, plot.width()),
                                    area.height() / 3);
    plot.setBottom(plot.bottom() - std::max(line, upright));
    const double overhang = chart.kind == ChartKind::Bar || chart.points.size() == 1 ? 0.5 : 0;
    const double first = chart.points.front().place - overhang;
    const double slot = plot.width() / (chart.points.back().place + overhang - first);
    const auto xOf = [&](double place) { return plot.left() + (place - first) * slot; };
    const auto yOf = [&](double height) {
        return plot.bottom() -
               plot.height() * (height - ticks.front().place) / (ticks.back().place - ticks.front().place);
    };
    painter.setPen(colours.muted);
    for (const BinEdge& tick : ticks) {
        const double y = std::round(yOf(tick.place));
        painter.fillRect(QRectF(plot.left(), y, plot.width(), 1),
                         tick.place == 0 ? colours.wire : colours.tint(colours.muted));
        painter.drawText(QRectF(area.left(), y - line / 2, margin + 14, line),
                         Qt::AlignRight | Qt::AlignVCenter, withThousands(toQt(tick.label)));
    }
    const QRectF strip(plot.left(), plot.bottom() + 5, plot.width(), std::max(line, upright));
    if (upright > 0)
        paintUprightLabels(painter, strip, chart);
    else
        paintLabelsBelow(painter, strip, area.left() + 4, chart, xOf);
    const double bar = std::min(slot * 0.72, 72.0);
    QPointF last;
    painter.setPen(QPen(colours.accent, chart.points.size() > 500 ? 1 : 2, Qt::SolidLine, Qt::RoundCap));
    painter.setBrush(colours.accent);
    for (const Chart::Point& point : chart.points) {
        const QPointF top(xOf(point.place), yOf(point.height));
        if (chart.kind == ChartKind::Bar)
            painter.fillRect(QRectF(top.x() - bar / 2, top.y(), bar, yOf(0) - top.y()).normalized(),
                             colours.accent);
        else if (!last.isNull())
            painter.drawLine(last, top);
        if (chart.kind == ChartKind::Line && chart.points.size() <= 60)
            painter.drawEllipse(top, 2, 2);
        last = top;
    }
}

}

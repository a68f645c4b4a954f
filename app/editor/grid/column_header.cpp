#include "app/editor/grid/column_header.h"

#include "analysis/results/visible_text.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

namespace rowflow {
namespace {

constexpr int headerButtonSize = 18;

QString typeLine(const Field& field, const ColumnProfile* profile) {
    return toQt(typeName(field.type.type)) +
           (profile ? " · " + groupedNumber(profile->distinct) + " distinct" : "");
}

QString qualityLine(bool isOverwritten, const ColumnProfile* profile) {
    QStringList parts;
    if (isOverwritten)
        parts << "overwritten";
    if (profile && profile->strays > 0)
        parts << groupedNumber(profile->strays) + " unfit";
    if (profile && profile->untidy > 0)
        parts << groupedNumber(profile->untidy) + " untidy";
    if (profile && (profile->nulls > 0 || parts.isEmpty()))
        parts << (profile->nulls > 0 ? groupedNumber(profile->nulls) + " NULL" : "no NULLs");
    return parts.join(" · ");
}

void paintStrokes(QPainter& painter, const QRect& button, const QList<QLineF>& strokes,
                  const QColor& colour) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colour, 1.4, Qt::SolidLine, Qt::RoundCap));
    painter.translate(QRectF(button).center());
    painter.drawLines(strokes);
    painter.restore();
}

}

int ColumnHeader::height() {
    return QFontMetrics(boldFont()).height() * 3 + 15;
}

QRect ColumnHeader::menuButton(const QRect& header) {
    return {header.right() - headerButtonSize - 3, header.top() + 3, headerButtonSize, headerButtonSize};
}

QRect ColumnHeader::sortButton(const QRect& header) {
    return menuButton(header).translated(2 - headerButtonSize, 0);
}

int ColumnHeader::width() const {
    const Field& field = table.view().schema()[column];
    // The profile comes later, and must not move the columns.
    const ColumnProfile widest{.distinct = std::max<uint64_t>(table.view().rows(), 10)};
    const QFontMetrics small(smallFont());
    return 2 * cellPadding + 4 +
           std::max({QFontMetrics(boldFont()).horizontalAdvance(visibleText(toQt(field.name))) +
                         2 * headerButtonSize - 4,
                     small.horizontalAdvance(typeLine(field, &widest)),
                     small.horizontalAdvance(isOverwritten() ? "overwritten · 10 NULL" : "")});
}

bool ColumnHeader::isOverwritten() const {
    return std::ranges::count(table.rows().overwritten, table.view().schema()[column].name) > 0;
}

std::optional<bool> ColumnHeader::direction() const {
    const std::vector<SortColumn>& order = table.arrangement().order;
    const auto found = std::ranges::find(order, table.view().schema()[column].name, &SortColumn::name);
    return found == order.end() ? std::nullopt : std::optional(found->isDescending);
}

QString ColumnHeader::toolTip() const {
    const Field& field = table.view().schema()[column];
    QStringList lines{visibleText(toQt(field.name)) + ": " + toQt(typeName(field.type.type)) +
                      (field.type.sample.isGuess ? ", guessed from the file" : "")};
    if (isOverwritten())
        lines << "This node overwrites the row's own value.";
    if (const ColumnProfile* profile = table.profileOf(column))
        lines << profileFacts(*profile);
    return plainTip(lines.join('\n'));
}

void ColumnHeader::paint(QPainter& painter, const QRect& rect, bool isPointedAt) const {
    const Theme& colours = theme();
    const Field& field = table.view().schema()[column];
    // The figures of a sample would be taken for those of the table.
    const ColumnProfile* profile = table.rows().isWhole() ? table.profileOf(column) : nullptr;
    const std::optional<bool> isDescending = direction();
    painter.fillRect(rect, colours.border);
    painter.fillRect(rect.adjusted(0, 0, -1, -1),
                     isOverwritten() ? colours.tint(colours.warning)
                                     : colours.tint(colours.muted, isPointedAt ? 0.12F : 0.05F));
    QRect line(rect.left() + cellPadding, rect.top() + 4, rect.width() - 2 * cellPadding,
               QFontMetrics(boldFont()).height());
    const auto write = [&](const QString& text, const QFont& font, const QColor& colour, int taken = 0) {
        painter.setFont(font);
        painter.setPen(colour);
        painter.drawText(line, Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(text, Qt::ElideRight, line.width() - taken));
        line.translate(0, line.height());
    };
    const uint64_t flawed = profile ? profile->untidy + profile->strays : 0;
    write(visibleText(toQt(field.name)), boldFont(), colours.text, 2 * headerButtonSize - 6);
    write(typeLine(field, profile), smallFont(), colours.muted);
    write(qualityLine(isOverwritten(), profile), smallFont(),
          flawed > 0 || isOverwritten() ? colours.warning : colours.muted);

    paintStrokes(painter, menuButton(rect), {{-3.5, -1.5, 0, 2}, {0, 2, 3.5, -1.5}}, colours.muted);
    const double tip = isDescending.value_or(false) ? 5 : -5;
    if (isDescending || isPointedAt)
        paintStrokes(painter, sortButton(rect),
                     {{0, -tip, 0, tip}, {-3, tip * 0.4, 0, tip}, {3, tip * 0.4, 0, tip}},
                     isDescending ? colours.accent : colours.muted);

    // From the left: clean values, flawed values, NULLs.
    const QRect bar(line.left(), line.top() + 3, line.width(), 3);
    painter.fillRect(bar, colours.border);
    if (!profile || profile->rows == 0)
        return;
    const auto share = [&](uint64_t count) {
        return count == 0 ? 0 : std::max(2, static_cast<int>(line.width() * count / profile->rows));
    };
    const QRect values = bar.adjusted(0, 0, -share(profile->nulls), 0);
    painter.fillRect(values, colours.warning);
    painter.fillRect(values.adjusted(0, 0, -std::min(values.width(), share(flawed)), 0),
                     colours.tint(colours.success, 0.6F));
}

QStringList profileFacts(const ColumnProfile& profile) {
    QStringList lines{QString("%1: %2 distinct, %3 NULL, %4 empty")
                          .arg(counted(profile.rows, "row"), groupedNumber(profile.distinct),
                               groupedNumber(profile.nulls), groupedNumber(profile.empties))};
    if (profile.untidy > 0)
        lines << groupedNumber(profile.untidy) + " untidy, with stray white space or invisible characters";
    if (profile.strays > 0)
        lines << groupedNumber(profile.strays) + " unfit for the column's type";
    if (!profile.least.empty())
        lines << "From " + toQt(profile.least) + " to " + toQt(profile.greatest);
    return lines;
}

}

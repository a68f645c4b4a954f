#pragma once

#include "app/editor/grid/chart.h"
#include "app/editor/grid/table_state.h"
#include "app/editor/look/controls.h"

#include <QComboBox>

namespace rowflow {

/// A bar or line chart of the rows in the view, which can be saved as a picture.
class ChartPane : public QFrame {
public:
    explicit ChartPane(TableState& table);

    const Chart& chart() const { return chart_; }
    /// As a PNG, or an SVG where the name ends so. Throws an Error.
    void save(const QString& path) const;

protected:
    void showEvent(QShowEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void offerColumns();
    void draw();
    void showChart(Chart chart, const QString& obstacle);
    void chooseAndSave();

    TableState& table_;
    QComboBox* kind_ = new QComboBox;
    QComboBox* summed_ = new QComboBox;
    QComboBox* across_ = new QComboBox;
    QToolButton* save_;
    /// Takes up the room of the picture, and says why there is none.
    QLabel* obstacle_ = wrappedLabel({}, "muted");
    Schema offered_;
    Chart chart_;
    LatestJob job_;
};

}

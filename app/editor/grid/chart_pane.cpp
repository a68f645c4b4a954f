#include "app/editor/grid/chart_pane.h"

#include "app/editor/forms/file_dialogs.h"
#include "app/editor/forms/flow_dialogs.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/model/wording.h"

#include <QSaveFile>
#include <QSvgGenerator>

namespace rowflow {

ChartPane::ChartPane(TableState& table)
    : table_(table), save_(iconButton("save", "Save as a picture…", [this] { chooseAndSave(); })) {
    setRole(this, "surface");
    kind_->addItems({"Bars", "Line"});
    kind_->setAccessibleName("Kind of chart");
    summed_->setAccessibleName("Height");
    across_->setAccessibleName("Across");
    obstacle_->setAlignment(Qt::AlignCenter);
    auto* row = makeLayout<QHBoxLayout>(nullptr, {8, 6, 8, 0}, 6);
    for (QComboBox* box : {kind_, summed_, across_}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(3);
        if (box == across_)
            row->addWidget(plainLabel("by", "muted"));
        row->addWidget(box, box == kind_ ? 0 : 1);
        connect(box, &QComboBox::activated, this, &ChartPane::draw);
    }
    row->addWidget(save_);
    auto* column = makeLayout<QVBoxLayout>(this);
    column->addLayout(row);
    column->addWidget(obstacle_, 1);
    connect(&table, &TableState::viewChanged, this, &ChartPane::draw);
}

void ChartPane::showEvent(QShowEvent*) {
    draw();
}

void ChartPane::offerColumns() {
    if (std::exchange(offered_, table_.view().schema()) == offered_)
        return;
    const QString across = across_->currentText();
    const QString summed = summed_->currentText();
    across_->clear();
    summed_->clear();
    summed_->addItem("Rows");
    int likelySum = 0;
    for (const Field& field : offered_) {
        if (isNumber(field.type.type))
            summed_->addItem("Sum of " + toQt(field.name), across_->count());
        likelySum = holdsQuantities(field) && across_->count() > 0 ? summed_->count() - 1 : likelySum;
        across_->addItem(toQt(field.name));
    }
    const auto label =
        std::ranges::find_if(offered_, [](const Field& field) { return !isNumber(field.type.type); });
    const auto likelyAcross = static_cast<int>(label == offered_.end() ? 0 : label - offered_.begin());
    across_->setCurrentIndex(across_->findText(across) < 0 ? likelyAcross : across_->findText(across));
    summed_->setCurrentIndex(summed_->findText(summed) < 0 ? likelySum : summed_->findText(summed));
}

void ChartPane::draw() {
    job_.drop();
    if (!isVisible() || !table_.view().store || table_.view().schema().empty())
        return;
    offerColumns();
    showChart({}, table_.isWhole() ? "Drawing…" : "A chart needs all rows.");
    if (!table_.isWhole())
        return;
    const QVariant summed = summed_->currentData();
    const ChartRequest request{static_cast<ChartRequest::Kind>(kind_->currentIndex()),
                               static_cast<size_t>(across_->currentIndex()),
                               summed.isValid() ? std::optional<size_t>(summed.toInt()) : std::nullopt};
    job_.start(
        [this, request, view = table_.view(), registry = &table_.registry](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, chart = chartOf(view, request, *registry)] {
                showChart(chart, chart.points.empty() ? "There is nothing to draw." : "");
            });
        },
        [this](const QString& why) { showChart({}, capitalised(why)); });
}

void ChartPane::showChart(Chart chart, const QString& obstacle) {
    chart_ = std::move(chart);
    obstacle_->setText(obstacle);
    save_->setEnabled(obstacle.isEmpty());
    update();
}

void ChartPane::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    QPainter painter(this);
    paintChart(painter, obstacle_->geometry(), chart_);
}

void ChartPane::save(const QString& path) const {
    const QRect area(0, 0, 800, 450);
    QSaveFile file(path);
    bool isWritten = file.open(QIODevice::WriteOnly);
    if (isWritten && path.endsWith(".svg", Qt::CaseInsensitive)) {
        QSvgGenerator drawing;
        drawing.setOutputDevice(&file);
        drawing.setSize(area.size());
        drawing.setViewBox(area);
        drawing.setResolution(logicalDpiX());
        QPainter painter(&drawing);
        paintChart(painter, area, chart_);
    } else if (isWritten) {
        QPixmap picture(area.size() * 2);
        picture.setDevicePixelRatio(2);
        QPainter painter(&picture);
        paintChart(painter, area, chart_);
        isWritten = painter.end() && picture.save(&file, "PNG");
    }
    if (!isWritten || !file.commit())
        throw RunError("Cannot save {}: {}. Choose another place.", path.toStdString(),
                       file.errorString().toStdString());
}

void ChartPane::chooseAndSave() {
    chooseFileToSave(this, "Save the chart", "chart.png", {"PNG pictures (*.png)", "SVG drawings (*.svg)"},
                     [this](const QString& path) {
                         try {
                             save(path);
                         } catch (const Error& error) {
                             showMessage(window(), "The chart was not saved", toQt(error.what()));
                         }
                     });
}

}

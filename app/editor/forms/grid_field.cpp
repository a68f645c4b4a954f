#include "app/editor/forms/grid_field.h"

#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"

#include <QHeaderView>
#include <QTableWidget>

namespace rowflow {
namespace {

class GridField : public SettingField {
public:
    explicit GridField(const Seed& seed) : SettingField(seed) {
        setRole(table_, "framed");
        table_->setAccessibleName(toQt(setting.label));
        table_->setFixedHeight(220);
        table_->setTabKeyNavigation(false);
        table_->horizontalHeader()->setHighlightSections(false);
        table_->verticalHeader()->setHighlightSections(false);
        table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
        auto* column = makeLayout<QVBoxLayout>(this, {}, 3);
        column->addWidget(table_);
        auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 2);
        column->addLayout(buttons);
        buttons->addWidget(linkButton("+ Add row", [this] { addRow(); }));
        buttons->addWidget(linkButton("Remove row", [this] {
            table_->removeRow(table_->currentRow());
            collect();
        }));
        buttons->addStretch();

        for (const Json& cells : value().items()) {
            table_->insertRow(table_->rowCount());
            table_->setColumnCount(std::max(table_->columnCount(), static_cast<int>(cells.items().size())));
            for (int at = 0; at < std::ssize(cells.items()); ++at)
                table_->setItem(table_->rowCount() - 1, at,
                                new QTableWidgetItem(toQt(cells.items()[at].text())));
        }
        followContext([this] { followHeadings(); });
        connect(table_, &QTableWidget::cellChanged, this, [this] { collect(); });
    }

private:
    void followHeadings() {
        QStringList names;
        for (const Json& name : context.flow.findNode(context.owner)->config[setting.scope].items())
            names << toQt(name.text());
        const std::optional<QStringList> before = std::exchange(headings_, names);
        // The cells of a column that is gone stay in the table, in case its name is only being typed again.
        table_->setColumnCount(std::max(table_->columnCount(), static_cast<int>(names.size())));
        table_->setHorizontalHeaderLabels(names);
        for (int at = 0; at < table_->columnCount(); ++at)
            table_->setColumnHidden(at, at >= names.size());
        if (before && before->size() != names.size())
            collect();
    }

    void addRow() {
        table_->insertRow(table_->rowCount());
        table_->setCurrentCell(table_->rowCount() - 1, 0);
        table_->setFocus();
        collect();
    }

    void collect() {
        Json rows = Json::array();
        for (int row = 0; row < table_->rowCount(); ++row) {
            Json& cells = rows.items().emplace_back(Json::array());
            for (int at = 0; at < headings_.value_or(QStringList()).size(); ++at)
                cells.items().emplace_back(table_->item(row, at) ? table_->item(row, at)->text().toStdString()
                                                                 : "");
        }
        setValue(rows.items().empty() ? Json() : rows);
    }

    QTableWidget* table_ = new QTableWidget;
    std::optional<QStringList> headings_;
};

}

SettingField* makeGridField(const SettingField::Seed& seed) {
    return new GridField(seed);
}

}

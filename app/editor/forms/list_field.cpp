#include "app/editor/forms/list_field.h"

#include "app/editor/forms/column_chooser.h"
#include "app/editor/forms/column_set_field.h"
#include "app/editor/forms/record_field.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"
#include "runtime/flow/column_set_setting.h"

namespace rowflow {
namespace {

class MapField : public SettingField {
public:
    explicit MapField(const Seed& seed) : SettingField(seed) {
        const bool namesColumns = !setting.scope.empty() || !context.firstInput.empty();
        const Setting name{.key = "name",
                           .kind = namesColumns ? SettingKind::Column : SettingKind::Text,
                           .label = namesColumns ? "Column" : "Name",
                           .scope = setting.scope};
        Setting part = setting.parts.front();
        part.key = "value";
        part.label = part.label.empty() ? "Value" : part.label;
        Json pairs = Json::array();
        for (const auto& [key, item] : value().members())
            pairs.items().push_back(Json::object({{"name", key}, {"value", item}}));
        const Setting pair{.kind = SettingKind::Record, .parts = {name, part}};
        auto* list = new ListField({{.kind = SettingKind::List, .parts = {pair}}, pairs, context, this});
        setControl(list);
        connect(list, &SettingField::edited, this, [this, list] { collect(list->value()); });
    }

private:
    void collect(const Json& pairs) {
        Json map;
        for (const Json& pair : pairs.items()) {
            const bool hasValue =
                !pair["value"].isNull() || setting.parts.front().kind == SettingKind::Scalar;
            if (pair.has("name") && hasValue)
                map.set(pair["name"].text(), pair["value"]);
        }
        setValue(map);
    }
};

}

ListField::ListField(const Seed& seed)
    : SettingField(seed), rowsLayout_(makeLayout<QVBoxLayout>(nullptr, {}, 4)), headings_(makeHeadings()) {
    auto* column = makeLayout<QVBoxLayout>(this, {}, 3);
    column->addWidget(headings_);
    headings_->hide();
    column->addLayout(rowsLayout_);
    auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 2);
    column->addLayout(buttons);
    buttons->addWidget(linkButton("+ Add", [this] { addRow({})->focus(); }));
    if (listsColumns(element()))
        buttons->addWidget(linkButton("Get fields…", [this] { getFields(); }));
    if (element().takesSets)
        buttons->addWidget(linkButton("+ Add set", [this] { addRow({}, makeColumnSetField)->focus(); }));
    buttons->addStretch();
    for (const Json& item : (value().isNull() ? setting.defaultValue : value()).items())
        addRow(item);
    if (rows_.empty() && setting.required)
        addRow({});
}

QWidget* ListField::makeHeadings() const {
    auto* headings = new QWidget;
    auto* row = makeLayout<QHBoxLayout>(headings, {0, 2, 0, 0}, 6);
    for (const Setting* part : RecordField::rowParts(element())) {
        QLabel* label = plainLabel(toQt(part->label));
        label->setToolTip(helpMarkup(part->help));
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        row->addWidget(label, RecordField::stretchOf(*part));
    }
    // Room for the buttons at the end of each row.
    row->addSpacing(RecordField::hasFoldedParts(element()) ? 96 : 62);
    return headings;
}

SettingField* ListField::addRow(const Json& item, SettingField* (*make)(const Seed&)) {
    auto* widget = new QWidget(this);
    SettingField* field = make({element(), item, context, this});
    auto* row = makeLayout<QHBoxLayout>(widget, {}, 2);
    row->addWidget(field, 1);
    row->addWidget(iconButton("up", "Move up", [this, field] { raiseRow(field); }), 0, Qt::AlignTop);
    row->addWidget(iconButton("remove", "Remove", [this, field] { removeRow(field); }), 0, Qt::AlignTop);
    rowsLayout_->addWidget(widget);
    widget->show();
    rows_.push_back({field, widget});
    // A set has labels of its own.
    if (element().kind == SettingKind::Record && make == makeField &&
        !(element().takesSets && isColumnSet(item)))
        headings_->show();
    connect(field, &SettingField::edited, this, &ListField::collect);
    return field;
}

void ListField::removeRow(const SettingField* field) {
    const auto row = std::ranges::find(rows_, field, &Row::field);
    row->widget->hide();
    row->widget->deleteLater();
    rows_.erase(row);
    headings_->setVisible(headings_->isVisible() && !rows_.empty());
    collect();
}

void ListField::raiseRow(const SettingField* field) {
    const auto row = std::ranges::find(rows_, field, &Row::field);
    if (row == rows_.begin())
        return;
    rowsLayout_->removeWidget(row->widget);
    rowsLayout_->insertWidget(rowsLayout_->indexOf((row - 1)->widget), row->widget);
    std::iter_swap(row, row - 1);
    collect();
}

void ListField::getFields() {
    chooseColumns(this, element(), value().items(), context,
                  [this](const std::vector<Json>& items) { setItems(items); });
}

void ListField::setItems(const std::vector<Json>& items) {
    while (!rows_.empty())
        removeRow(rows_.back().field);
    for (const Json& item : items)
        addRow(item);
    collect();
}

void ListField::collect() {
    Json list = Json::array();
    for (const Row& row : rows_) {
        if (!row.field->value().isNull())
            list.items().push_back(row.field->value());
    }
    setValue(list.items().empty() && setting.defaultValue.isNull() ? Json() : list);
}

std::string ListField::placeOf(const SettingField& item) const {
    const auto own = std::ranges::find(rows_, &item, &Row::field);
    const auto isSet = [](const Row& row) { return !row.field->value().isNull(); };
    // A blank row counts as the next item, unless a later row is that.
    if (own == rows_.end() || (!isSet(*own) && std::any_of(own, rows_.end(), isSet)))
        return place() + "[]";
    return fmt::format("{}[{}]", place(), std::count_if(rows_.begin(), own, isSet));
}

SettingField* makeMapField(const SettingField::Seed& seed) {
    return new MapField(seed);
}

}

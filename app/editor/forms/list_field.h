#pragma once

#include "app/editor/forms/setting_field.h"

#include <QBoxLayout>

namespace rowflow {

/// A row for each item, with buttons to add, remove and reorder them. Blank rows are not in the value.
class ListField : public SettingField {
public:
    explicit ListField(const Seed& seed);

    void setItems(const std::vector<Json>& items);

protected:
    std::string placeOf(const SettingField& item) const override;

private:
    struct Row {
        SettingField* field;
        QWidget* widget;
    };

    const Setting& element() const { return setting.parts.front(); }
    QWidget* makeHeadings() const;
    SettingField* addRow(const Json& item, SettingField* (*make)(const Seed&) = makeField);
    void removeRow(const SettingField* field);
    void raiseRow(const SettingField* field);
    void getFields();
    void collect();

    std::vector<Row> rows_;
    QVBoxLayout* rowsLayout_;
    QWidget* headings_;
};

/// An object from names to values, edited as a list of pairs.
SettingField* makeMapField(const SettingField::Seed& seed);

}

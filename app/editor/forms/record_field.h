#pragma once

#include "app/editor/forms/setting_field.h"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace rowflow {

/// A form of settings, with the advanced ones folded away. As an item of a list, it is one row.
/// Its value is the smallest that says the same: no defaults, and the shorthand where that will do.
class RecordField : public SettingField {
public:
    explicit RecordField(const Seed& seed);
    /// The form of a node or a connection.
    RecordField(const Settings& settings, const Json& config, FormContext& context);

    /// The parts that stand side by side in a row of a list.
    static std::vector<const Setting*> rowParts(const Setting& record);
    static bool hasFoldedParts(const Setting& record) {
        return rowParts(record).size() < record.parts.size();
    }
    static int stretchOf(const Setting& part);

    void setPart(const std::string& key, const Json& value) override;

protected:
    std::string placeOf(const SettingField& part) const override;
    void uncover(const SettingField& part) override;

private:
    struct Part {
        SettingField* field;
        QWidget* row;
        QLabel* problem = nullptr;
        bool wasShown = false;
    };

    void buildForm();
    void buildRow();
    QBoxLayout* addFold(QBoxLayout* column, QToolButton* button, const char* role);
    void addBlock(QBoxLayout* column, const Setting& part, bool isKnown = true);
    SettingField* adopt(SettingField* field);
    void take(const SettingField& part);
    void showApplicable();
    void showProblem();

    Json members_;
    std::vector<Part> parts_;
    QWidget* fold_ = nullptr;
    QToolButton* foldButton_ = nullptr;
};

}

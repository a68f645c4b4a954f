#pragma once

#include "app/editor/forms/form_context.h"

#include <QWidget>

namespace rowflow {

/// Edits the value of one setting. Until the user changes it, the value stays exactly as the file had it.
class SettingField : public QWidget {
    Q_OBJECT
public:
    /// What every field is made from. `owner` is the list or record that holds it.
    struct Seed {
        Setting setting;
        Json value;
        FormContext& context;
        SettingField* owner = nullptr;
    };

    explicit SettingField(const Seed& seed);

    const Setting setting;

    /// Null where nothing is set.
    const Json& value() const { return value_; }
    /// As problems name it, such as "keys[0].column".
    std::string place() const { return owner_ ? owner_->placeOf(*this) : std::string(); }

    SettingField* owner() const { return owner_; }
    /// The field at `place` inside this one, or else the nearest that holds it.
    SettingField* find(const std::string& place);
    /// For a record: gives one of its settings a value, and a new field that shows it.
    virtual void setPart(const std::string& /*key*/, const Json& /*value*/) {}
    /// Opens whatever hides the field, and gives it the keyboard.
    void focus();

signals:
    void edited();

protected:
    virtual std::string placeOf(const SettingField&) const { return place(); }
    virtual void uncover(const SettingField&) {}

    void setValue(Json value);
    /// Makes `control` all that the field shows, or the first thing in a row.
    void setControl(QWidget* control);
    /// Calls `follow` now, and whenever the context changes.
    void followContext(const std::function<void()>& follow);

    FormContext& context;

private:
    SettingField* owner_;
    Json value_;
};

/// The field for the setting's kind. A value of another shape is edited as JSON.
SettingField* makeField(const SettingField::Seed& seed);

}

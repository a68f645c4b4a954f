#pragma once

#include "runtime/columns/schema.h"
#include "runtime/flow/settings.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

namespace rowflow {

/// Makes a condition, a term of an order or an aggregate from lists, for those who would rather not type it.
class ClausePicker : public QWidget {
public:
    ClausePicker(Setting::Picker kind, const QString& buttonText,
                 std::function<void(const std::string& clause)> picked);

    void offer(const Schema& columns);
    /// Chooses the column, and gives the keyboard to what comes next.
    void startAt(size_t column);

protected:
    /// Enter moves on from a list, and else adds the clause. It does not accept the dialog.
    void keyPressEvent(QKeyEvent* event) override;

private:
    void pick();

    Setting::Picker kind_;
    std::function<void(const std::string&)> picked_;
    Schema columns_;
    QComboBox* column_;
    QComboBox* form_;
    QLineEdit* value_ = new QLineEdit;
    QToolButton* button_;
    QLabel* refusal_;
};

/// The text of an expression with the clause added to it, or in its place.
std::string withClause(Setting::Picker kind, const std::string& text, const std::string& clause);

}

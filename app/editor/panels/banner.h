#pragma once

#include "app/editor/forms/flow_dialogs.h"

#include <QLabel>

namespace rowflow {

/// A strip that says what needs the user's decision, without stopping their work.
class Banner : public QFrame {
public:
    Banner(const QString& iconName, const std::vector<Answer>& answers);

    /// Hides the strip if the text is empty.
    void say(const QString& text);

private:
    QLabel* label_;
};

}

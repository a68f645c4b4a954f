#include "app/editor/panels/banner.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"

namespace rowflow {

Banner::Banner(const QString& iconName, const std::vector<Answer>& answers) : label_(wrappedLabel({})) {
    setRole(this, "banner");
    auto* row = makeLayout<QHBoxLayout>(this, {14, 6, 10, 6}, 8);
    row->addWidget(iconLabel(icon(iconName, &Theme::warning), 20));
    row->addWidget(label_, 1);
    for (const Answer& answer : answers)
        row->addWidget(pushButton(answer.text, answer.chosen));
    hide();
}

void Banner::say(const QString& text) {
    label_->setText(text);
    setVisible(!text.isEmpty());
}

}

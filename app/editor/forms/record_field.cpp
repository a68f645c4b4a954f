#include "app/editor/forms/record_field.h"

#include "app/editor/forms/value_fields.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/screen_words.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"

namespace rowflow {
namespace {

Setting recordOf(const Settings& parts) {
    return {.kind = SettingKind::Record, .parts = parts};
}

}

RecordField::RecordField(const Seed& seed) : SettingField(seed), members_(Json::object(value().members())) {
    if (value().isString())
        members_.set(setting.shorthand, value());
    if (seed.owner && seed.owner->setting.kind == SettingKind::List)
        buildRow();
    else
        buildForm();
    followContext([this] { showApplicable(); });
    if (!seed.owner)
        followContext([this] { showProblem(); });
}

RecordField::RecordField(const Settings& settings, const Json& config, FormContext& context)
    : RecordField({recordOf(settings), config, context}) {}

std::vector<const Setting*> RecordField::rowParts(const Setting& record) {
    constexpr size_t mostSideBySide = 3;
    std::vector<const Setting*> parts;
    for (const Setting& part : record.parts) {
        if (!part.advanced && !part.onlyWhen && part.parts.empty() && parts.size() < mostSideBySide)
            parts.push_back(&part);
    }
    return parts;
}

int RecordField::stretchOf(const Setting& part) {
    return part.kind == SettingKind::Expression ? 8 : part.kind == SettingKind::Column ? 6 : 4;
}

void RecordField::buildForm() {
    auto* column = makeLayout<QVBoxLayout>(this, {setting.key.empty() ? 0 : 14, 0, 0, 0}, 16);
    for (const Setting& part : setting.parts) {
        if (!part.advanced)
            addBlock(column, part);
    }
    for (const Json::Member& member : members_.members()) {
        if (std::ranges::count(setting.parts, member.key, &Setting::key) == 0)
            addBlock(column,
                     {.key = member.key,
                      .label = member.key,
                      .help = "Not a known setting. Clear it to remove it."},
                     false);
    }
    if (std::ranges::none_of(setting.parts, &Setting::advanced))
        return;
    const auto set = std::ranges::count_if(
        setting.parts, [&](const Setting& part) { return part.advanced && members_.has(part.key); });
    QToolButton* button =
        iconButton("right", set > 0 ? QString("Advanced (%1 set)").arg(set) : "Advanced", [] {});
    button->setToolTip({});
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setRole(button, "section");
    connect(button, &QToolButton::toggled, this,
            [button](bool open) { button->setIcon(icon(open ? "down" : "right")); });
    column->addWidget(button);
    QBoxLayout* folded = addFold(column, button, "");
    for (const Setting& part : setting.parts) {
        if (part.advanced)
            addBlock(folded, part);
    }
}

void RecordField::buildRow() {
    auto* column = makeLayout<QVBoxLayout>(this, {}, 6);
    auto* row = makeLayout<QHBoxLayout>(nullptr, {}, 6);
    column->addLayout(row);
    const std::vector<const Setting*> beside = rowParts(setting);
    for (const Setting* part : beside) {
        SettingField* field = adopt(makeField({*part, members_[part->key], context, this}));
        field->setToolTip(helpMarkup(helpInScreenWords(part->help, setting.parts, part)));
        // Equal shares in every row, whatever the fields hold.
        field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        row->addWidget(field, stretchOf(*part), Qt::AlignTop);
        parts_.push_back({field, field});
    }
    if (!hasFoldedParts(setting))
        return;
    QToolButton* button = iconButton("more", "More settings", [] {});
    row->addWidget(button, 0, Qt::AlignTop);
    QBoxLayout* folded = addFold(column, button, "nested");
    folded->setContentsMargins(12, 2, 0, 8);
    for (const Setting& part : setting.parts) {
        if (std::ranges::count(beside, &part) > 0)
            continue;
        addBlock(folded, part);
        if (members_.has(part.key))
            button->setIcon(icon("more", &Theme::accent));
    }
}

QBoxLayout* RecordField::addFold(QBoxLayout* column, QToolButton* button, const char* role) {
    fold_ = styledFrame(role);
    column->addWidget(fold_);
    fold_->hide();
    foldButton_ = button;
    button->setCheckable(true);
    connect(button, &QToolButton::toggled, fold_, &QWidget::setVisible);
    return makeLayout<QVBoxLayout>(fold_, {}, 16);
}

void RecordField::addBlock(QBoxLayout* column, const Setting& part, bool isKnown) {
    auto* block = new QWidget;
    column->addWidget(block);
    auto* lines = makeLayout<QVBoxLayout>(block, {}, 4);
    const Seed seed{part, members_[part.key], context, this};
    SettingField* field = adopt(isKnown ? makeField(seed) : makeJsonField(seed));
    const bool isTickBox = part.kind == SettingKind::Bool;
    if (!isTickBox)
        lines->addWidget(plainLabel(toQt(part.label), "strong"));
    lines->addWidget(field);
    if (!part.help.empty()) {
        QLabel* help = helpLabel(helpInScreenWords(part.help, setting.parts, &part));
        help->setIndent(isTickBox ? 24 : 0);
        lines->insertWidget(1, help);
    }
    QLabel* problem = wrappedLabel({}, "error");
    lines->addWidget(problem);
    problem->hide();
    parts_.push_back({field, block, problem});
}

void RecordField::setPart(const std::string& key, const Json& value) {
    const auto part = std::ranges::find(parts_, key, [](const Part& own) { return own.field->setting.key; });
    if (part == parts_.end() || part->row == part->field)
        return;
    SettingField* old =
        std::exchange(part->field, adopt(makeField({part->field->setting, value, context, this})));
    delete part->row->layout()->replaceWidget(old, part->field);
    // It may be the one that has asked for this.
    old->setParent(nullptr);
    old->deleteLater();
    connect(&context, &QObject::destroyed, old, [old] { delete old; });
    take(*part->field);
}

SettingField* RecordField::adopt(SettingField* field) {
    connect(field, &SettingField::edited, this, [this, field] { take(*field); });
    return field;
}

void RecordField::take(const SettingField& part) {
    setSetting(members_, setting.parts, part.setting.key, part.value());
    showApplicable();
    // What no longer applies leaves the value, but comes back with the setting that brings it back.
    Json result = members_;
    for (const Setting& other : setting.parts) {
        if (other.onlyWhen && !isReference(members_[other.onlyWhen->key]) &&
            !applies(other, setting.parts, members_))
            result.remove(other.key);
    }
    const bool isShort = result.members().size() == 1 && result[setting.shorthand].isString();
    setValue(isShort ? result[setting.shorthand] : result.members().empty() ? Json() : result);
}

void RecordField::showApplicable() {
    for (Part& part : parts_) {
        const Setting& own = part.field->setting;
        const bool holds = !own.onlyWhen || isReference(members_[own.onlyWhen->key]) ||
                           applies(own, setting.parts, members_);
        const bool shown = holds && (members_.has(own.key) || context.suitsConnection(own));
        if (own.onlyWhen || !own.forConnections.empty() || !shown)
            part.row->setVisible(shown);
        if (shown && own.required && own.onlyWhen && !std::exchange(part.wasShown, true))
            uncover(*part.field);
    }
}

void RecordField::showProblem() {
    const std::optional<Finding>& problem = context.facts.problem;
    const SettingField* culprit = problem && !problem->setting.empty() ? find(problem->setting) : nullptr;
    // An empty field is not yet a mistake, and an expression shows its own.
    const bool shown =
        culprit && !culprit->value().isNull() && culprit->setting.kind != SettingKind::Expression;
    for (const Part& part : parts_)
        showText(part.problem, shown && part.field->isAncestorOf(culprit) ? problem->message : QString());
}

std::string RecordField::placeOf(const SettingField& part) const {
    const std::string own = place();
    return own.empty() ? part.setting.key : own + '.' + part.setting.key;
}

void RecordField::uncover(const SettingField& part) {
    if (fold_ && fold_->isAncestorOf(&part))
        foldButton_->setChecked(true);
}

}

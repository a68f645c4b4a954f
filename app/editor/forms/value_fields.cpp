#include "app/editor/forms/value_fields.h"

#include "app/editor/forms/file_dialogs.h"
#include "app/editor/forms/flow_dialogs.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/lookup_tables.h"
#include "app/editor/model/screen_words.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/plan/table_from_input.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QFileDialog>
#include <QRandomGenerator>
#include <QRegularExpression>
#include <QTimer>

namespace rowflow {
namespace {

Json textOrNull(const QString& text) {
    return text.isEmpty() ? Json() : Json(text.toStdString());
}

/// What is not valid JSON is taken as text.
Json jsonOrText(const QString& text) {
    try {
        return Json::parse(text.toStdString());
    } catch (const JsonSyntaxError&) {
        return textOrNull(text);
    }
}

class LineField : public SettingField {
public:
    /// With `asJson`, numbers, true, false and anything in brackets or quotes are read as JSON.
    LineField(const Seed& seed, bool asJson) : SettingField(seed) {
        const bool isBare = value().isNull() || !asJson || jsonOrText(toQt(value().text())) == value();
        line->setText(toQt(isBare ? value().text() : value().spaced()));
        line->setCursorPosition(0);
        line->setPlaceholderText(setting.required ? "Required" : toQt(setting.defaultValue.text()));
        if (const QStringList references = context.parameterReferences(); !references.isEmpty())
            line->setCompleter(new QCompleter(references, line));
        setControl(line);
        connect(line, &QLineEdit::textChanged, this, [this, asJson](const QString& text) {
            setValue(asJson ? jsonOrText(text) : textOrNull(text));
        });
    }

protected:
    QLineEdit* const line = new QLineEdit;
};

class PathField : public LineField {
public:
    explicit PathField(const Seed& seed) : LineField(seed, false) {
        layout()->addWidget(iconButton("open", "Choose a file…", [this] { browse(); }));
    }

private:
    void browse() {
        const QString endings = toQtList(context.fileExtensions).join(" *.");
        const QString start =
            isReference(value()) ? pathText(context.folder) : pathText(context.folder / value().text());
        auto* dialog = new QFileDialog(this, toQt(setting.label), start,
                                       (endings.isEmpty() ? "" : "Suitable files (*." + endings + ");;") +
                                           "All files (*)");
        dialog->setAcceptMode(setting.kind == SettingKind::OutputFile ? QFileDialog::AcceptSave
                                                                      : QFileDialog::AcceptOpen);
        openDialog(dialog, [this, dialog] {
            line->setText(toQt(
                literalSetting(pathFrom(context.folder, dialog->selectedFiles().front().toStdString()))));
        });
    }
};

/// What is typed goes to the form's secrets, and the value is only the reference to it.
class SecretField : public SettingField {
public:
    explicit SecretField(const Seed& seed) : SettingField(seed), name_(secretNameIn(value())) {
        auto* line = new QLineEdit;
        line->setEchoMode(QLineEdit::Password);
        line->setPlaceholderText(isReference(value()) ? toQt(value().text())
                                 : value().isNull()
                                     ? "Goes to the keychain, not into the flow"
                                     : "Written in the flow. Type it again to move it to the keychain.");
        setControl(line);
        connect(line, &QLineEdit::textEdited, this, [this, line, before = value()](const QString& text) {
            line->setEchoMode(text.startsWith("${") ? QLineEdit::Normal : QLineEdit::Password);
            context.typedSecrets.erase(name_);
            if (text.isEmpty() || isReference(text.toStdString()))
                return setValue(text.isEmpty() ? before : textOrNull(text));
            if (name_.empty())
                name_ = newName();
            context.typedSecrets[name_] = text.toStdString();
            setValue("${secret:" + name_ + '}');
        });
        if (!value().isNull()) {
            layout()->addWidget(iconButton("remove", "Use none", [this, line] {
                context.typedSecrets.erase(name_);
                line->clear();
                line->setPlaceholderText({});
                setValue({});
            }));
        }
    }

private:
    /// The number keeps it apart from a connection of the same name in another flow.
    std::string newName() const {
        const QString words =
            toQt(context.owner + '_' + setting.key).toUpper().replace(QRegularExpression("[^A-Z0-9]+"), "_");
        return fmt::format("{}_{:06X}", words.toStdString(), QRandomGenerator::global()->bounded(1 << 24));
    }

    std::string name_;
};

/// Its context menu offers the flow's parameters.
class TickField : public SettingField {
public:
    explicit TickField(const Seed& seed) : SettingField(seed) {
        setControl(box_);
        box_->setContextMenuPolicy(Qt::ActionsContextMenu);
        for (const QString& reference : context.parameterReferences())
            addCommand(box_, "Use " + reference, {}, {},
                       [this, reference] { take(reference.toStdString()); });
        if (setting.defaultValue.isNull())
            addCommand(box_, "Automatic", {}, {}, [this] { take({}); });
        connect(box_, &QCheckBox::clicked, this, [this](bool ticked) { take(ticked); });
        take(value());
    }

private:
    void take(const Json& wanted) {
        setValue(wanted);
        const Json& shown = value().isNull() ? setting.defaultValue : value();
        const std::string note = shown.isString() ? ": " + shown.text() : shown.isNull() ? ": automatic" : "";
        box_->setText(toQt(setting.label + note).replace('&', "&&"));
        box_->setTristate(false);
        box_->setCheckState(!note.empty()    ? Qt::PartiallyChecked
                            : shown.isTrue() ? Qt::Checked
                                             : Qt::Unchecked);
    }

    QCheckBox* box_ = new QCheckBox;
};

class PickerField : public SettingField {
public:
    explicit PickerField(const Seed& seed) : SettingField(seed) {
        setControl(box_);
        if (setting.kind == SettingKind::Column || setting.kind == SettingKind::Table) {
            box_->setEditable(true);
            box_->setInsertPolicy(QComboBox::NoInsert);
            box_->completer()->setCompletionMode(QCompleter::PopupCompletion);
            box_->completer()->setFilterMode(Qt::MatchContains);
        }
        if (setting.kind == SettingKind::Connection && context.editConnections) {
            if (context.environment && takesFiles())
                layout()->addWidget(linkButton("File…", [this] { chooseFile(); }));
            layout()->addWidget(linkButton("Connections…", [this] {
                context.editConnections(value().text(), [this](const std::string& id) {
                    setValue(textOrNull(toQt(id)));
                    fill();
                });
            }));
        }
        followContext([this] {
            if (offered() != offered_ || box_->count() == 0)
                fill();
        });
        connect(box_, &QComboBox::currentTextChanged, this, [this](const QString& text) {
            setValue(textOrNull(box_->isEditable() ? text : box_->currentData().toString()));
        });
    }

private:
    const NodeType* ownType() const {
        const NodeEntry* node = context.flow.findNode(context.owner);
        return node ? context.registry.findNodeType(node->type) : nullptr;
    }

    bool takesFiles() const { return ownType() && ownType()->traits.find<TableFromInput>(); }

    /// The connection is made in passing, and the table's list then has the file's sheets.
    void chooseFile() {
        chooseFileToOpen(this, "Look in", pathText(context.folder), [this](const QString& path) {
            job_.start(
                [this, path, registry = &context.registry,
                 environment = context.environment()](const LatestJob::Ticket& ticket) {
                    ticket.deliver([this, file = lookupFileAt(path.toStdString(), *registry, environment)] {
                        takeFile(file);
                    });
                },
                [this](const QString& why) {
                    showMessage(window(), "The file cannot be looked in", capitalised(why));
                });
        });
    }

    void takeFile(const LookupFile& file) {
        FlowEdit edit(context.flow, context.registry);
        const Json config =
            lookingIn(edit, *ownType(), Json::object(), file, file.tables.empty() ? "" : file.tables.front());
        const std::string& tableKey = findSetting(ownType()->settings, SettingKind::Table)->key;
        SettingField* record = owner();
        while (record->setting.kind != SettingKind::Record)
            record = record->owner();
        context.facts.tables = file.tables;
        setValue(config[setting.key]);
        fill();
        record->setPart(tableKey, config[tableKey]);
        if (auto* sheets = record->find(tableKey)->findChild<QComboBox*>(); sheets && file.tables.size() > 1)
            QTimer::singleShot(0, sheets, &QComboBox::showPopup);
    }

    QStringList offered() const {
        if (setting.kind == SettingKind::Column)
            return toQtList(namesOf(context.scopeOf(setting).schema));
        if (setting.namesNode) {
            QStringList ids;
            for (const NodeEntry& node : context.flow.nodes)
                ids << toQt(node.id);
            ids.removeAll(toQt(context.owner));
            return ids;
        }
        QStringList names =
            toQtList(setting.kind == SettingKind::Table ? context.facts.tables : setting.choices);
        for (const Json::Member& connection : context.flow.connections.members()) {
            if (setting.kind == SettingKind::Connection)
                names << toQt(connection.key);
        }
        return names + context.parameterReferences();
    }

    void fill() {
        const QSignalBlocker notAnEdit(box_);
        const QString shown = toQt((value().isNull() ? setting.defaultValue : value()).text());
        const int cursor = box_->isEditable() ? box_->lineEdit()->cursorPosition() : 0;
        QStringList items = offered_ = offered();
        if (!box_->isEditable() && !setting.required && setting.defaultValue.isNull())
            items.prepend("");
        if (!box_->isEditable() && !items.contains(shown))
            items.prepend(shown);
        box_->clear();
        for (const QString& item : items) {
            const NodeEntry* node = setting.namesNode ? context.flow.findNode(item.toStdString()) : nullptr;
            box_->addItem(node ? toQt(node->shownName())
                          : item.isEmpty() && !setting.choiceLabels.empty()
                              ? "Not chosen"
                              : labelOfChoice(setting, item.toStdString()),
                          item);
        }
        box_->setCurrentIndex(static_cast<int>(items.indexOf(shown)));
        if (box_->isEditable()) {
            box_->setEditText(shown);
            box_->lineEdit()->setCursorPosition(cursor);
        }
    }

    QComboBox* box_ = pickerBox();
    QStringList offered_;
    LatestJob job_;
};

class ChoicesField : public SettingField {
public:
    explicit ChoicesField(const Seed& seed) : SettingField(seed) {
        auto* row = makeLayout<QHBoxLayout>(this, {0, 2, 0, 2}, 14);
        for (const std::string& choice : setting.parts.front().choices) {
            auto* box = new QCheckBox(labelOfChoice(setting.parts.front(), choice));
            box->setChecked(std::ranges::count(chosen().items(), Json(choice)) > 0);
            row->addWidget(box);
            connect(box, &QCheckBox::toggled, this, [this, choice](bool ticked) {
                Json list = Json::array(chosen().items());
                std::erase(list.items(), Json(choice));
                if (ticked)
                    list.items().emplace_back(choice);
                setValue(list);
            });
        }
        row->addStretch();
    }

private:
    const Json& chosen() const { return value().isNull() ? setting.defaultValue : value(); }
};

}

SettingField* makeValueField(const SettingField::Seed& seed) {
    switch (seed.setting.kind) {
    case SettingKind::InputFile:
    case SettingKind::OutputFile:
        return new PathField(seed);
    case SettingKind::Secret:
        return new SecretField(seed);
    case SettingKind::Bool:
        return new TickField(seed);
    case SettingKind::Choice:
    case SettingKind::Column:
    case SettingKind::Table:
    case SettingKind::Connection:
        return new PickerField(seed);
    default:
        if (seed.setting.namesNode)
            return new PickerField(seed);
        return new LineField(seed, seed.setting.kind != SettingKind::Text);
    }
}

SettingField* makeJsonField(const SettingField::Seed& seed) {
    return new LineField(seed, true);
}

SettingField* makeChoicesField(const SettingField::Seed& seed) {
    return new ChoicesField(seed);
}

}

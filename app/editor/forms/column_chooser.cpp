#include "app/editor/forms/column_chooser.h"

#include "analysis/results/visible_text.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"
#include "runtime/columns/convert.h"

#include <QDialog>
#include <QTreeWidget>

namespace rowflow {
namespace {

bool namesColumn(const Setting& part) {
    return !part.onlyWhen && (part.kind == SettingKind::Column || part.kind == SettingKind::Expression);
}

std::string spelledFor(const Setting& part, const std::string& column) {
    return part.kind == SettingKind::Expression ? quoteName(column) : column;
}

class ColumnChooser : public QDialog {
public:
    ColumnChooser(QWidget* parent, const Setting& element, std::vector<Json> items,
                  const FormContext& context)
        : QDialog(parent), element_(element), lead_(element.parts.empty() ? element : element.parts.front()),
          items_(std::move(items)), context_(context), sample_(context.scopeOf(lead_)) {
        setWindowTitle("Get fields");
        resize(660, 440);
        setRole(tree_, "framed");
        tree_->setRootIsDecorated(false);
        tree_->setHeaderLabels({"Column", "Type", "Example", ""});
        tree_->setColumnWidth(0, 180);
        tree_->setColumnWidth(1, 80);
        tree_->setColumnWidth(2, 170);
        bool paired = false;
        for (const Field& field : sample_.schema)
            addColumn(field, paired);
        tree_->setCurrentItem(tree_->topLevelItem(0));

        auto* layout = makeLayout<QVBoxLayout>(this, {16, 16, 16, 16}, 10);
        layout->addWidget(wrappedLabel(
            sample_.schema.empty()
                ? "No columns are known yet. Wire the node, and choose its connection and table if it has "
                  "them."
                : "Tick the columns of " + (lead_.scope.empty() ? "the row" : "the " + toQt(lead_.scope)) +
                      " to use."));
        layout->addWidget(tree_, 1);
        auto* bottom = new QHBoxLayout;
        layout->addLayout(bottom);
        bottom->addWidget(linkButton("All", [this] { tickAll(Qt::Checked); }));
        bottom->addWidget(linkButton("None", [this] { tickAll(Qt::Unchecked); }));
        bottom->addWidget(dialogButtons(this, "Use these"), 1);
        tree_->setFocus();
    }

    std::vector<Json> items() const {
        std::vector<Json> result = items_;
        for (int row = 0; row < tree_->topLevelItemCount(); ++row) {
            const std::string& column = sample_.schema[row].name;
            if (tree_->topLevelItem(row)->checkState(0) != Qt::Checked)
                std::erase_if(result, [&](const Json& item) { return standsFor(item, column); });
            else if (!isListed(column))
                result.push_back(itemFor(column));
        }
        return result;
    }

private:
    bool standsFor(const Json& item, const std::string& column) const {
        const std::string& text = (item.isObject() ? item[lead_.key] : item).text();
        return text == column || text == spelledFor(lead_, column);
    }

    bool isListed(const std::string& column) const {
        return std::ranges::any_of(items_, [&](const Json& item) { return standsFor(item, column); });
    }

    /// With the column of the same name for each other side that has one.
    Json itemFor(const std::string& column) const {
        Json item = Json::object();
        for (const Setting& part : element_.parts) {
            const Schema& columns = context_.scopeOf(part).schema;
            if (const auto same = namesColumn(part) ? findColumn(columns, column) : std::nullopt)
                item.set(part.key, spelledFor(part, columns[*same].name));
        }
        const bool isShort =
            element_.parts.empty() || (item.members().size() == 1 && item.has(element_.shorthand));
        return isShort ? Json(spelledFor(lead_, column)) : item;
    }

    void addColumn(const Field& field, bool& paired) {
        const int position = tree_->topLevelItemCount();
        const Column* cells = sample_.rows.rows > 0 ? sample_.rows.columns[position].get() : nullptr;
        const QString example = !cells ? "" : cells->isNull(0) ? "NULL" : visibleText(toQt(spell(*cells, 0)));
        const bool pairs = std::ranges::count_if(element_.parts, namesColumn) > 1;
        const bool onBothSides = itemFor(field.name).members().size() > 1;
        const Schema& row = context_.scopeOf({}).schema;
        const bool overwrites = !pairs && &context_.scopeOf(lead_).schema != &row &&
                                std::ranges::count(row, field.name, &Field::name) > 0;
        const bool suggested = pairs ? onBothSides && !std::exchange(paired, true) : !overwrites;

        auto* item = new QTreeWidgetItem(tree_, {toQt(field.name), toQt(typeName(field.type.type)), example,
                                                 overwrites    ? "Overwrites the row's value"
                                                 : onBothSides ? "On both sides"
                                                               : ""});
        item->setCheckState(0, (items_.empty() ? suggested : isListed(field.name)) ? Qt::Checked
                                                                                   : Qt::Unchecked);
        item->setForeground(1, theme().muted);
        item->setForeground(2, theme().muted);
        item->setForeground(3, overwrites ? theme().warning : theme().success);
    }

    void tickAll(Qt::CheckState state) {
        for (int row = 0; row < tree_->topLevelItemCount(); ++row)
            tree_->topLevelItem(row)->setCheckState(0, state);
    }

    const Setting& element_;
    const Setting& lead_;
    std::vector<Json> items_;
    const FormContext& context_;
    ScopeSample sample_;
    QTreeWidget* tree_ = new QTreeWidget;
};

}

bool listsColumns(const Setting& element) {
    if (element.kind != SettingKind::Record)
        return namesColumn(element);
    return namesColumn(element.parts.front()) &&
           (!element.shorthand.empty() || std::ranges::count_if(element.parts, namesColumn) > 1);
}

void chooseColumns(QWidget* parent, const Setting& element, const std::vector<Json>& items,
                   const FormContext& context, const std::function<void(const std::vector<Json>&)>& chosen) {
    auto* chooser = new ColumnChooser(parent, element, items, context);
    openDialog(chooser, [chooser, chosen] { chosen(chooser->items()); });
}

}

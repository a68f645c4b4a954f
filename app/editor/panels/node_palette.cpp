#include "app/editor/panels/node_palette.h"

#include "app/editor/canvas/canvas.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/node_entry.h"
#include "app/editor/model/inner_types.h"

#include <QDrag>
#include <QMimeData>

namespace rowflow {
namespace {

class TypeList : public QListWidget {
protected:
    /// The picture hangs beside the pointer, so that it does not hide the wire under it.
    void startDrag(Qt::DropActions) override {
        auto* data = new QMimeData;
        data->setData(nodeTypeMime, currentItem()->data(Qt::UserRole).toString().toUtf8());
        auto* drag = new QDrag(this);
        drag->setMimeData(data);
        drag->setPixmap(currentItem()->icon().pixmap({32, 32}, devicePixelRatio()));
        drag->setHotSpot({-10, -10});
        drag->exec(Qt::CopyAction);
        clearSelection();
    }
};

}

NodePalette::NodePalette(const OpenFlow& flow) : flow_(flow), list_(new TypeList) {
    setRole(list_, "side");
    list_->setAccessibleName("Nodes");
    list_->setIconSize({24, 24});
    list_->setDragDropMode(QAbstractItemView::DragOnly);

    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    QLineEdit* search = searchBox("Search nodes", list_);
    setFocusProxy(search);
    setMinimumWidth(150);
    auto* column = makeLayout<QVBoxLayout>(this, {10, 10, 10, 0}, 4);
    column->addWidget(search);
    column->addWidget(list_, 1);
    const auto refill = [this, search] {
        std::vector<const NodeType*> types = offeredTypes(flow_.path().toStdString(), flow_.registry);
        if (std::exchange(types_, types) != types)
            fill(search->text());
    };
    refill();
    connect(&flow, &OpenFlow::fileChanged, this, refill);
    connect(&flow, &OpenFlow::logicChanged, this, refill);
    connect(search, &QLineEdit::textChanged, this, &NodePalette::fill);
    connect(search, &QLineEdit::returnPressed, this, [this, search] {
        choose(list_->currentItem());
        search->clear();
    });
    connect(list_, &QListWidget::itemActivated, this, &NodePalette::choose);
}

void NodePalette::fill(const QString& query) {
    std::vector<std::string> categories;
    for (const NodeType* type : types_) {
        if (std::ranges::count(categories, type->category) == 0)
            categories.push_back(type->category);
    }
    list_->clear();
    std::map<int, QListWidgetItem*> firstOfRank;
    for (const std::string& category : categories) {
        QListWidgetItem* heading = nullptr;
        for (const NodeType* offered : types_) {
            const NodeType& type = *offered;
            const std::optional<int> rank =
                type.category == category ? searchRank(entryFor(type), query) : std::nullopt;
            if (!rank)
                continue;
            if (!heading) {
                heading = new QListWidgetItem(toQt(category).toUpper(), list_);
                heading->setFlags(Qt::NoItemFlags);
                heading->setFont(canvasFont(10, true));
                heading->setTextAlignment(Qt::AlignLeft | Qt::AlignBottom);
                heading->setSizeHint({0, 30});
            }
            auto* item = new QListWidgetItem(nodeIcon(&type), toQt(type.title), list_);
            item->setData(Qt::UserRole, toQt(keyOfType(type)));
            item->setToolTip(helpMarkup(type.summary));
            firstOfRank.emplace(*rank, item);
        }
    }
    list_->setCurrentItem(query.isEmpty() || firstOfRank.empty() ? nullptr : firstOfRank.begin()->second);
}

void NodePalette::choose(const QListWidgetItem* item) {
    const auto found = std::ranges::find_if(types_, [&](const NodeType* type) {
        return item && item->data(Qt::UserRole) == toQt(keyOfType(*type));
    });
    if (found != types_.end())
        emit chosen(**found);
}

}

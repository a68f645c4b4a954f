#include "app/editor/panels/welcome_page.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/flow_files.h"

#include <QDir>
#include <QDropEvent>

namespace rowflow {

WelcomePage::WelcomePage(QString examplesFolder)
    : examplesFolder_(std::move(examplesFolder)),
      noRecent_(wrappedLabel("The flows that you open or save will be listed here.", "muted")) {
    setRole(this, "surface");
    setAcceptDrops(true);
    auto* words = makeLayout<QVBoxLayout>(nullptr, {}, 2);
    words->addWidget(plainLabel("Rowflow", "headline"));
    words->addWidget(plainLabel("Read, enrich and write rows by wiring nodes together.", "muted"));
    auto* title = makeLayout<QHBoxLayout>(nullptr, {}, 16);
    title->addWidget(iconLabel(icon("rowflow"), 52));
    title->addLayout(words, 1);

    QPushButton* fresh = pushButton(
        "New flow", [this] { emit newWanted(); }, "primary");
    QPushButton* open = pushButton("Open…", [this] { emit openWanted(); });
    auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 8);
    buttons->addWidget(fresh);
    buttons->addWidget(open);
    buttons->addSpacing(6);
    buttons->addWidget(plainLabel("or drop a CSV, Excel, JSON or SQLite file here", "muted"), 1);
    setFocusProxy(fresh);
    addCommand(
        this, "Paste", {}, {Qt::CTRL | Qt::Key_V},
        [this] {
            if (const QStringList files = copiedFiles(); !files.isEmpty())
                emit filesDropped(files);
        },
        Qt::WidgetWithChildrenShortcut);

    auto* lists = makeLayout<QGridLayout>(nullptr, {}, 8);
    lists->setHorizontalSpacing(36);
    lists->setColumnStretch(0, 5);
    lists->setColumnStretch(1, 3);
    for (const auto& [name, list] : {std::pair{"Examples", examples_}, {"Recent", recent_}}) {
        const int place = list == recent_ ? 1 : 0;
        lists->addWidget(plainLabel(name, "strong"), 0, place);
        lists->addWidget(styledFrame("rule"), 1, place);
        lists->addWidget(list, 2, place);
        list->setAccessibleName(name);
        list->setFixedHeight(EntryList::entryHeight * 7 + 4);
    }
    lists->addWidget(noRecent_, 2, 1, Qt::AlignTop);

    auto* content = new QWidget;
    content->setMaximumWidth(980);
    auto* column = makeLayout<QVBoxLayout>(content, {}, 30);
    column->addLayout(title);
    column->addLayout(buttons);
    column->addLayout(lists);
    auto* centred = makeLayout<QGridLayout>(this, {32, 24, 32, 24});
    centred->addWidget(content, 1, 1);
    centred->setColumnStretch(1, 100);
    for (const int edge : {0, 2}) {
        centred->setColumnStretch(edge, 1);
        centred->setRowStretch(edge, 1);
    }
}

void WelcomePage::showEvent(QShowEvent*) {
    std::vector<ListEntry> examples;
    for (const Example& example : examplesIn(examplesFolder_))
        examples.push_back({icon("tidy", &Theme::accent), example.title, example.description,
                            [this, path = example.path] { emit exampleChosen(path); }});
    examples_->setEntries(std::move(examples));
    std::vector<ListEntry> recent;
    for (const QString& path : recentFlows()) {
        const QFileInfo file(path);
        QString folder = file.path();
        if (folder.startsWith(QDir::homePath() + '/'))
            folder.replace(0, QDir::homePath().size(), "~");
        recent.push_back({icon("tidy"), file.fileName(), folder, [this, path] { emit fileChosen(path); }});
    }
    noRecent_->setVisible(recent.empty());
    recent_->setVisible(!recent.empty());
    recent_->setEntries(std::move(recent));
}

void WelcomePage::dragEnterEvent(QDragEnterEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(!localFilesIn(*event->mimeData()).isEmpty());
}

void WelcomePage::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    emit filesDropped(localFilesIn(*event->mimeData()));
}

}

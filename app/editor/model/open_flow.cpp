#include "app/editor/model/open_flow.h"

#include "app/editor/model/outside_reach.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/tidy_layout.h"
#include "app/editor/model/wording.h"

#include <QDir>
#include <QFileInfo>
#include <QSaveFile>

namespace rowflow {

/// Holds whole documents, so that undoing cannot disagree with doing.
class OpenFlow::Step : public QUndoCommand {
public:
    Step(OpenFlow& flow, const QString& title, Snapshot after, QString run)
        : QUndoCommand(title), flow_(flow), before_(flow.document_), after_(std::move(after)),
          folder_(flow.folder_), run_(std::move(run)) {}

    void undo() override { flow_.show(before_, folder_); }
    void redo() override { flow_.show(after_, folder_); }
    int id() const override { return run_.isEmpty() ? -1 : 0; }

    bool mergeWith(const QUndoCommand* other) override {
        const auto& next = static_cast<const Step&>(*other);
        if (next.run_ != run_)
            return false;
        after_ = next.after_;
        return true;
    }

    /// The stack lends its commands only as constants.
    void extendTo(Snapshot after) const { flow_.show(after_ = std::move(after), folder_); }

private:
    OpenFlow& flow_;
    Snapshot before_;
    mutable Snapshot after_;
    std::filesystem::path folder_;
    QString run_;
};

OpenFlow::OpenFlow(const Registry& registry)
    : registry(registry), document_(std::make_shared<FlowDocument>()),
      folder_(QDir::current().filesystemAbsolutePath()) {
    history_.setUndoLimit(1000);
    connect(&history_, &QUndoStack::cleanChanged, this, &OpenFlow::fileChanged);
}

OpenFlow::~OpenFlow() {
    history_.disconnect();
}

bool OpenFlow::edit(const QString& title, const std::function<void(FlowEdit&)>& change, const QString& run) {
    const auto after = std::make_shared<FlowDocument>(*document_);
    FlowEdit edit(*after, registry);
    try {
        change(edit);
    } catch (const Error& error) {
        emit refused(toQt(error.what()));
        return false;
    }
    if (const Snapshot before = document_; *after != *before) {
        history_.push(new Step(*this, title, after, run));
        emit edited(before);
    }
    if (!edit.sideEffects().empty())
        emit sideEffect(toQtList(edit.sideEffects()).join('\n'));
    return true;
}

void OpenFlow::amend(const Snapshot& edited, const std::function<void(FlowEdit&)>& change,
                     const QString& what) {
    if (edited != document_ || !history_.canUndo())
        return;
    const auto after = std::make_shared<FlowDocument>(*document_);
    FlowEdit edit(*after, registry);
    change(edit);
    if (history_.isClean())
        history_.resetClean();
    static_cast<const Step*>(history_.command(history_.index() - 1))->extendTo(after);
    emit sideEffect(what);
}

void OpenFlow::show(Snapshot document, const std::filesystem::path& folder) {
    if (folder != folder_) {
        const auto moved = std::make_shared<FlowDocument>(*document);
        rebasePaths(*moved, registry, folder, folder_);
        document = moved;
    }
    const Snapshot before = std::exchange(document_, std::move(document));
    emit changed();
    if (!sameLogic(*before, *document_))
        emit logicChanged();
}

QString OpenFlow::title() const {
    return path_.isEmpty() ? "Untitled" : QFileInfo(path_).fileName();
}

void OpenFlow::start(FlowDocument flow, const QString& path, std::filesystem::path folder, std::string text) {
    flow.origin.folder = folder;
    placedOnOpening_.clear();
    for (const NodeEntry& node : flow.nodes) {
        if (!node.position)
            placedOnOpening_.insert(node.id);
    }
    placeMissing(flow, registry);
    const OutsideReach reach = reachOf(flow, registry);
    trusted_ = reach.items.isEmpty() || wasTrusted(path, reach);
    document_ = std::make_shared<FlowDocument>(std::move(flow));
    path_ = path;
    folder_ = std::move(folder);
    fileText_ = std::move(text);
    history_.clear();
    emit changed();
    emit replaced();
    emit logicChanged();
    emit fileChanged();
}

void OpenFlow::clear(const std::filesystem::path& folder) {
    start({}, {}, folder.empty() ? QDir::current().filesystemAbsolutePath() : folder, {});
}

void OpenFlow::open(const QString& path) {
    const QFileInfo file(path);
    std::string text = readJsonText(file.filesystemFilePath());
    FlowDocument flow = parseFlowText(text, file.filesystemFilePath());
    start(std::move(flow), file.absoluteFilePath(), file.filesystemAbsolutePath(), std::move(text));
}

void OpenFlow::restore(FlowDocument flow, const QString& path, const std::filesystem::path& folder) {
    std::string text;
    try {
        text = readJsonText(path.toStdString());
        parseFlowText(text, {});
    } catch (const Error&) {
        text.clear();
    }
    start(std::move(flow), path, folder, std::move(text));
    history_.resetClean();
}

bool OpenFlow::changedOnDisk() const {
    try {
        return readJsonText(path_.toStdString()) != fileText_;
    } catch (const Error&) {
        return false;
    }
}

/// Positions that opening the file would give again are not worth a changed line.
FlowDocument OpenFlow::withoutAutomaticPlaces(const FlowDocument& flow) const {
    FlowDocument bare = flow;
    for (NodeEntry& node : bare.nodes) {
        if (placedOnOpening_.contains(node.id))
            node.position.reset();
    }
    FlowDocument reopened = bare;
    placeMissing(reopened, registry);
    return reopened == flow ? bare : flow;
}

void OpenFlow::saveAs(const QString& path) {
    const QFileInfo target(path);
    FlowDocument moved = *document_;
    rebasePaths(moved, registry, folder_, target.filesystemAbsolutePath());
    const FlowDocument saved = withoutAutomaticPlaces(moved);
    std::string text = fileText_.empty() ? formatFlow(saved) : formatFlow(saved, fileText_);

    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(text.data(), std::ssize(text)) < 0 || !file.commit())
        throw RunError("Cannot save {}: {}. Choose another place.", path.toStdString(),
                       file.errorString().toStdString());
    fileText_ = std::move(text);
    path_ = target.absoluteFilePath();
    if (std::exchange(folder_, target.filesystemAbsolutePath()) != folder_) {
        document_ = std::make_shared<FlowDocument>(std::move(moved));
        emit changed();
        if (dependsOnFolder(*document_, registry))
            emit logicChanged();
    }
    if (trusted_)
        rememberTrust(path_, reachOf(*document_, registry));
    history_.setClean();
    emit fileChanged();
}

void OpenFlow::setTrusted(bool trusted) {
    trusted_ = trusted;
    if (trusted) {
        const OutsideReach reach = reachOf(*document_, registry);
        rememberTrust(path_, reach);
        for (const auto& [path, inner] : reach.flows)
            rememberTrust(path, reachOf(inner, registry));
    }
    emit logicChanged();
}

}

#pragma once

#include "app/editor/model/flow_edits.h"

#include <QUndoStack>

namespace rowflow {

/// The flow that is being edited, with its file and its history. Every node has a position.
class OpenFlow : public QObject {
    Q_OBJECT
public:
    using Snapshot = std::shared_ptr<const FlowDocument>;

    explicit OpenFlow(const Registry& registry);
    ~OpenFlow() override;

    const Registry& registry;

    const FlowDocument& document() const { return *document_; }
    /// Never changes, so a job may keep it.
    Snapshot snapshot() const { return document_; }
    QUndoStack& history() { return history_; }

    /// Makes one undo step of `change`. If that throws an Error, nothing changes and `refused` says why.
    /// Steps in a row with the same `run` become one.
    bool edit(const QString& title, const std::function<void(FlowEdit&)>& change, const QString& run = {});

    /// Adds to the last step, unless the flow is no longer `edited`. `sideEffect` then says `what`.
    void amend(const Snapshot& edited, const std::function<void(FlowEdit&)>& change, const QString& what);

    /// Empty until the flow is saved.
    const QString& path() const { return path_; }
    /// Where relative paths start.
    const std::filesystem::path& folder() const { return folder_; }
    QString title() const;
    bool isModified() const { return !history_.isClean(); }

    /// By default the folder is the current one.
    void clear(const std::filesystem::path& folder = {});
    /// These throw an Error, and then leave everything as it was.
    void open(const QString& path);
    void saveAs(const QString& path);
    /// Takes up unsaved work on the file at `path`, which may be empty or gone.
    void restore(FlowDocument flow, const QString& path, const std::filesystem::path& folder);
    /// Whether another program has written the file since it was opened or saved.
    bool changedOnDisk() const;

    /// Whether the flow may use servers, secrets and variables.
    bool isTrusted() const { return trusted_; }
    void setTrusted(bool trusted);

signals:
    /// Another flow has taken this one's place. `changed` has come just before.
    void replaced();
    void changed();
    /// A change that can alter what the flow does, or may do.
    void logicChanged();
    /// A new step, as opposed to an undo or a redo.
    void edited(const rowflow::OpenFlow::Snapshot& before);
    void fileChanged();
    void refused(const QString& why);
    /// An edit changed a setting by itself.
    void sideEffect(const QString& what);

private:
    class Step;

    void start(FlowDocument flow, const QString& path, std::filesystem::path folder, std::string text);
    void show(Snapshot document, const std::filesystem::path& folder);
    FlowDocument withoutAutomaticPlaces(const FlowDocument& flow) const;

    Snapshot document_;
    QUndoStack history_;
    QString path_;
    std::filesystem::path folder_;
    std::string fileText_;
    std::set<std::string> placedOnOpening_;
    bool trusted_ = true;
};

}

#pragma once

#include "app/editor/jobs/node_facts.h"

namespace rowflow {

/// What the fields of one form share.
class FormContext : public QObject {
    Q_OBJECT
public:
    explicit FormContext(const OpenFlow& open)
        : registry(open.registry), folder(open.folder()), flow(open.document()) {}

    const Registry& registry;
    const std::filesystem::path folder;
    /// A copy of the flow with the dialog's edits.
    FlowDocument flow;
    /// The id of the node, connection or named lookup whose settings these are.
    std::string owner;
    bool ownerIsLookup = false;
    /// The scope of settings that name none.
    std::string firstInput;
    std::vector<std::string> fileExtensions;
    NodeFacts facts;
    TypedSecrets typedSecrets;
    /// Lets the user edit connections from the one with this id on, and calls back with the one chosen.
    std::function<void(const std::string& id, std::function<void(const std::string&)> chosen)>
        editConnections;

    /// For looking into a file. Unset where the form takes none in place of a connection.
    std::function<Environment()> environment;

    /// The columns that the setting at `place` can name.
    const ScopeSample& scopeOf(const Setting& setting, const std::string& place = {}) const;
    /// False if the setting is only for other types of connection than the one that the node has.
    bool suitsConnection(const Setting& setting) const;
    /// `${param:NAME}` for each of the flow's parameters.
    QStringList parameterReferences() const;
    /// Those of the typed secrets that `settings` still refer to.
    TypedSecrets secretsUsedIn(const Json& settings) const;

signals:
    /// The facts or the flow have changed.
    void changed();
};

}

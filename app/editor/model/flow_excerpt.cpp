#include "app/editor/model/flow_excerpt.h"

#include "app/editor/model/lookup_uses.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/tidy_layout.h"

namespace rowflow {
namespace {

/// With those that they are made from in turn.
void copyUsedLookups(const FlowDocument& flow, const Registry& registry, FlowDocument& excerpt) {
    FlowDocument reached{.connections = flow.connections, .nodes = excerpt.nodes};
    for (size_t before = SIZE_MAX; before != reached.lookups.members().size();) {
        before = reached.lookups.members().size();
        for (const std::string& name : lookupsUsedBy(reached, registry)) {
            if (flow.lookups.has(name))
                reached.lookups.set(name, flow.lookups[name]);
        }
    }
    excerpt.lookups = std::move(reached.lookups);
}

/// Nothing says whether such a setting is a credential. `type` is null where it is unknown.
template <class Type>
void removeUndeclared(Json& config, const Type* type) {
    std::erase_if(config.members(), [&](const Json::Member& member) {
        return member.key != "type" &&
               (!type || std::ranges::count(type->settings, member.key, &Setting::key) == 0);
    });
}

/// A pasted lookup must change nothing that is there, not even by hiding one of the server's.
void insertLookups(FlowEdit& edit, FlowDocument& excerpt) {
    const std::set<std::string> served = edit.flow.lookupServer.members().empty()
                                             ? std::set<std::string>()
                                             : lookupsUsedBy(edit.flow, edit.registry);
    // A new name changes the lookups that are made from that one, so they are compared again.
    for (size_t index = 0; index < excerpt.lookups.members().size();) {
        const Json::Member lookup = excerpt.lookups.members()[index++];
        const auto isTaken = [&](const std::string& name) {
            return edit.flow.lookups.has(name) || served.contains(name) ||
                   (name != lookup.key && excerpt.lookups.has(name));
        };
        if (edit.flow.lookups[lookup.key] == lookup.value || !isTaken(lookup.key))
            continue;
        FlowEdit(excerpt, edit.registry).renameLookup(lookup.key, freeName(lookup.key, "", isTaken));
        index = 0;
    }
    for (const auto& [name, config] : excerpt.lookups.members())
        edit.flow.lookups.set(name, config);
}

}

FlowDocument excerptOf(const FlowDocument& flow, const Registry& registry, const Selection& selection) {
    FlowDocument excerpt{.origin = flow.origin};
    std::ranges::copy_if(flow.nodes, std::back_inserter(excerpt.nodes),
                         [&](const NodeEntry& node) { return selection.nodes.contains(node.id); });
    std::ranges::copy_if(flow.edges, std::back_inserter(excerpt.edges), [&](const Edge& edge) {
        return selection.nodes.contains(edge.from.node) && selection.nodes.contains(edge.to.node);
    });
    for (const size_t note : selection.notes)
        excerpt.notes.push_back(flow.notes[note]);
    std::ranges::copy_if(flow.groups, std::back_inserter(excerpt.groups), [&](const Group& group) {
        return std::ranges::all_of(group.nodes,
                                   [&](const std::string& id) { return selection.nodes.contains(id); });
    });

    copyUsedLookups(flow, registry, excerpt);
    Json connections = Json::object();
    forEachValue(excerpt, registry, [&](const Setting& setting, const Json& value) {
        const Json& connection = flow.connections[value.text()];
        const ConnectionType* type = registry.findConnectionType(connection["type"].text());
        if (setting.kind == SettingKind::Connection && type && type->isLocal)
            connections.set(value.text(), connection);
    });
    excerpt.connections = std::move(connections);

    // A parameter's default may be a password too, so only its name goes where one is expected.
    forEachValue(excerpt, registry, [&](const Setting& setting, const Json& value) {
        for (const auto& [name, fallback] : flow.parameters.members()) {
            const auto mentions = [&](const std::string& text) {
                return value.text().find(text) != std::string::npos;
            };
            if (!mentions("${param:" + name + '}') && !mentions("('" + name + "')"))
                continue;
            if (setting.kind == SettingKind::Secret || !excerpt.parameters.has(name))
                excerpt.parameters.set(name, setting.kind == SettingKind::Secret ? Json() : fallback);
        }
    });
    return excerpt;
}

void removeCredentials(FlowDocument& flow, const Registry& registry) {
    for (NodeEntry& node : flow.nodes)
        removeUndeclared(node.config, registry.findNodeType(node.type));
    for (Json::Member& connection : flow.connections.members())
        removeUndeclared(connection.value, registry.findConnectionType(connection.value["type"].text()));
    for (Json::Member& lookup : flow.lookups.members())
        removeUndeclared(lookup.value, registry.findLookupType(lookup.value["type"].text()));
    forEachValue(flow, registry, [](const Setting& setting, Json& value) {
        const bool hasFallback = value.text().find(":-") != std::string::npos;
        if (setting.kind == SettingKind::Secret && (!isReference(value) || hasFallback))
            value = Json();
    });
}

Selection insertExcerpt(FlowEdit& edit, FlowDocument excerpt, QPointF corner) {
    excerpt.origin = edit.flow.origin;
    placeMissing(excerpt, edit.registry);
    const QPointF offset = corner - boundsOf(excerpt, edit.registry).topLeft();
    for (const auto& [name, value] : excerpt.parameters.members()) {
        if (!edit.flow.parameters.has(name))
            edit.flow.parameters.set(name, value);
    }
    for (const Json::Member& connection : std::vector(excerpt.connections.members())) {
        if (edit.flow.connections[connection.key] == connection.value)
            continue;
        const std::string id = freeName(connection.key, "", [&](const std::string& name) {
            return edit.flow.connections.has(name) ||
                   (name != connection.key && excerpt.connections.has(name));
        });
        FlowEdit(excerpt, edit.registry).renameConnection(connection.key, id);
        edit.addConnection(id, connection.value);
    }
    insertLookups(edit, excerpt);

    Selection added;
    std::map<std::string, std::string> ids;
    for (const NodeEntry& node : excerpt.nodes)
        added.nodes.insert(ids[node.id] = edit.add(node));
    for (const std::string& id : added.nodes) {
        changeAfter(*edit.flow.findNode(id), [&](const std::string& earlier) {
            return ids.contains(earlier)                                           ? ids[earlier]
                   : edit.flow.findNode(earlier) && !added.nodes.contains(earlier) ? earlier
                                                                                   : "";
        });
    }
    for (const Edge& edge : excerpt.edges) {
        if (ids.contains(edge.from.node) && ids.contains(edge.to.node))
            edit.flow.edges.push_back(
                {{ids[edge.from.node], edge.from.port}, {ids[edge.to.node], edge.to.port}});
    }
    for (const Group& group : excerpt.groups) {
        std::set<std::string> members;
        for (const std::string& id : group.nodes) {
            if (ids.contains(id))
                members.insert(ids[id]);
        }
        edit.group(members, group.label);
    }
    for (const Note& note : excerpt.notes) {
        added.notes.insert(edit.flow.notes.size());
        edit.flow.notes.push_back(note);
    }
    edit.move(added, offset);
    return added;
}

}

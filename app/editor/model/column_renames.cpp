#include "app/editor/model/column_renames.h"

#include "app/editor/model/inner_types.h"
#include "app/editor/model/setting_renamer.h"
#include "nodes/traits/goes_by_column_names.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/flow/reach.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

const PlannedNode* boundIn(const Plan& plan, const std::string& id) {
    const std::optional<size_t> index = plan.findNode(id);
    return index && plan.nodes[*index].bound ? &plan.nodes[*index] : nullptr;
}

Schema columnsAt(const Plan& plan, const PortName& port) {
    const PlannedNode* node = boundIn(plan, port.node);
    const std::optional<size_t> output = node ? findPort(node->type->outputs, port.port) : std::nullopt;
    return output ? node->outputs[*output].schema.value_or(Schema()) : Schema();
}

bool startsWithNames(const Schema& columns, const Schema& start) {
    return !start.empty() && start.size() <= columns.size() &&
           std::equal(start.begin(), start.end(), columns.begin(),
                      [](const Field& a, const Field& b) { return a.name == b.name; });
}

void restoreNames(FlowEdit& edit, const FollowedRenames::Restoring& restoring) {
    const NodeType& type = edit.registry.nodeType("select");
    const std::string id = edit.add({.id = type.type,
                                     .type = type.type,
                                     .name = "Old name",
                                     .position = edit.flow.findNode(restoring.edge.to.node)->position,
                                     .config = Json::object({{"rename", restoring.names}})});
    edit.splice(id, restoring.edge);
}

class RenameFollower {
public:
    RenameFollower(const FlowDocument& before, FlowDocument after, const Registry& registry,
                   const Environment& environment)
        : before_(before), after_(std::move(after)), registry_(registry), environment_(environment) {}

    FollowedRenames follow() {
        const NodeEntry* edited = soleEditedNode();
        const NodeType* type = edited ? registry_.findNodeType(edited->type) : nullptr;
        if (!type || type->role != Role::Transform || type->inputs.empty() ||
            !innerFlowOf(after_, *edited, registry_).empty())
            return {};
        const NodeEntry node = *edited;
        const NodeEntry* earlier = before_.findNode(node.id);
        if (earlier && earlier->type != node.type)
            return {};
        // Most edits change no column, and the later stages of binding read all rows.
        const PortName output{node.id, type->outputs.front().name};
        const Schema columns = columnsAt(bindFirstStage(after_, registry_, environment_), output);
        if (!columns.empty() &&
            columns == columnsAt(bindFirstStage(before_, registry_, environment_), output))
            return {};
        old_ = bind(before_);
        new_ = bind(after_);
        earlier ? mapEdited(node, *type) : mapInserted(node.id, *type);
        const std::set<std::string> later = reachedFrom(after_, node.id);
        for (const PlannedNode& old : old_.nodes) {
            if (old.id != node.id && later.contains(old.id) && old.bound && new_.findNode(old.id) &&
                !old.type->traits.find<JoinsFlows>())
                followAt(old);
        }
        return followed_;
    }

private:
    struct Input {
        Edge edge;
        size_t position;
        ColumnMap columns;
    };

    Plan bind(const FlowDocument& flow) const { return bindFlow(flow, registry_, environment_); }

    const NodeEntry* soleEditedNode() const {
        std::vector<const NodeEntry*> edited;
        for (const NodeEntry& node : after_.nodes) {
            if (const NodeEntry* earlier = before_.findNode(node.id);
                !earlier || earlier->config != node.config)
                edited.push_back(&node);
        }
        return edited.size() == 1 ? edited.front() : nullptr;
    }

    /// Of the flow as it is now.
    std::vector<Input> inputsOf(const std::string& id) const {
        std::vector<Input> inputs;
        for (const Wire& wire : new_.wires) {
            const PlannedNode& from = new_.nodes[wire.from];
            const PlannedNode& to = new_.nodes[wire.to];
            if (to.id != id || !from.type || !to.type)
                continue;
            const PortName source{from.id, from.type->outputs[wire.fromPort].name};
            const auto known = maps_.find(source);
            inputs.push_back({{source, {id, to.type->inputs[wire.toPort].name}},
                              wire.input,
                              known != maps_.end()
                                  ? known->second
                                  : ColumnMap::byName(columnsAt(old_, source), columnsAt(new_, source))});
        }
        return inputs;
    }

    static InputMaps mapsOf(const std::vector<Input>& inputs) {
        InputMaps maps;
        for (const Input& input : inputs)
            maps[input.position] = input.columns;
        return maps;
    }

    /// What follows it had the columns of its input.
    void mapInserted(const std::string& id, const NodeType& type) {
        const PlannedNode* node = boundIn(new_, id);
        const auto feeder =
            std::ranges::find(after_.edges, PortName{id, type.inputs.front().name}, &Edge::to);
        if (!node || feeder == after_.edges.end())
            return;
        const PortName output{id, type.outputs.front().name};
        ColumnMap map = ColumnMap::byName(columnsAt(new_, feeder->from), columnsAt(new_, output));
        const Lineage& lineage = node->bound->properties.lineage;
        for (size_t column = 0; column < map.before.size(); ++column) {
            const auto copy = std::ranges::find(lineage, InputColumn{0, column});
            if (!map.places[column] && copy != lineage.end())
                map.places[column] = copy - lineage.begin();
        }
        maps_[output] = map;
    }

    /// A column that is made in another way is another column, so a name alone must have changed.
    void mapEdited(const NodeEntry& node, const NodeType& type) {
        const PlannedNode* old = boundIn(old_, node.id);
        if (!old)
            return;
        const SettingValues was(type.settings, before_.findNode(node.id)->config);
        const SettingValues is(type.settings, node.config);
        const bool onlyTextsDiffer = was.others == is.others;
        std::vector<std::pair<std::string, std::string>> retyped;
        for (size_t text = 0;
             onlyTextsDiffer && was.texts.size() == is.texts.size() && text < is.texts.size(); ++text) {
            if (was.texts[text] != is.texts[text])
                retyped.emplace_back(was.texts[text], is.texts[text]);
        }
        const PortName output{node.id, type.outputs.front().name};
        const std::optional<size_t> renamed =
            retyped.size() == 1 && std::ranges::count(is.texts, retyped.front().first) == 0
                ? findColumn(columnsAt(old_, output), retyped.front().first)
                : std::nullopt;
        if (renamed)
            followWithin(node, type,
                         ColumnMap::byPosition({{retyped.front().first}}, {{retyped.front().second}}));
        const PlannedNode* now = boundIn(new_, node.id);
        if (!now)
            return;
        const std::vector<Input> inputs = inputsOf(node.id);
        ColumnMap map = mapOutput(*old, *now, mapsOf(inputs), onlyTextsDiffer);
        // What the user has given the same name is meant to take its place.
        for (size_t column = 0; column < map.before.size(); ++column) {
            const std::optional<size_t> namesake = findColumn(map.after, map.before[column].name);
            if (namesake && (!map.places[column] || !onlyTextsDiffer) &&
                std::ranges::count(map.places, namesake) == 0)
                map.places[column] = namesake;
        }
        if (const std::optional<size_t> place =
                renamed ? findColumn(map.after, retyped.front().second) : std::nullopt;
            renamed && place) {
            std::ranges::replace(map.places, place, std::optional<size_t>());
            map.places[*renamed] = place;
        }
        keepMaps(*old, inputs, map);
    }

    /// The later fields of the same list may use the old name.
    void followWithin(const NodeEntry& node, const NodeType& type, const ColumnMap& name) {
        const SettingRenamer renamer([&](const std::string&) { return name; }, false);
        Json config = node.config;
        for (Json::Member& member : config.members()) {
            const auto setting = std::ranges::find(type.settings, member.key, &Setting::key);
            if (setting == type.settings.end() || setting->kind != SettingKind::List)
                continue;
            const std::vector<Json>& earlier = before_.findNode(node.id)->config[member.key].items();
            std::vector<Json>& items = member.value.items();
            auto item = std::mismatch(items.begin(), items.end(), earlier.begin(), earlier.end()).first;
            // Only what computes a column can be used by the next.
            const auto& parts = setting->parts.front().parts;
            if (item == items.end() ||
                std::ranges::count(parts, SettingKind::Expression, &Setting::kind) == 0)
                continue;
            while (++item != items.end())
                renamer.visit(setting->parts.front(), *item);
        }
        if (trySettings(node.id, config, [](const PlannedNode&) { return true; }))
            noteNames(name);
    }

    void followAt(const PlannedNode& old) {
        std::vector<Input> inputs = inputsOf(old.id);
        const bool keepsNames =
            std::ranges::all_of(inputs, [](const Input& input) { return input.columns.keepsNames(); });
        if (!keepsNames && !tryToFollow(old, inputs))
            restoreNamesFor(old, inputs);
        if (const PlannedNode* now = boundIn(new_, old.id); now && !old.outputs.empty())
            keepMaps(old, inputs, outputOf(old, *now, inputs));
    }

    static ColumnMap outputOf(const PlannedNode& old, const PlannedNode& now,
                              const std::vector<Input>& inputs) {
        const bool isInPlace =
            std::ranges::all_of(inputs, [](const Input& input) { return input.columns.keepsColumns(); });
        return mapOutput(old, now, mapsOf(inputs), isInPlace);
    }

    Json renamedSettings(const PlannedNode& old, const std::vector<Input>& inputs, bool renamesTexts) const {
        const auto* table = old.type->traits.find<TableFromInput>();
        const auto ofScope = [&](const std::string& scope) {
            const std::string& port = scope.empty()               ? old.type->inputs.front().name
                                      : scope == "table" && table ? table->input
                                                                  : scope;
            const auto input =
                std::ranges::find_if(inputs, [&](const Input& each) { return each.edge.to.port == port; });
            return input == inputs.end() ? ColumnMap() : input->columns;
        };
        Json config = after_.findNode(old.id)->config;
        SettingRenamer(ofScope, renamesTexts).record(old.type->settings, config);
        return config;
    }

    /// Whether a new name would change the node's rows, however its settings were spelled.
    bool dependsOnNames(const PlannedNode& old, const Input& input) const {
        const ColumnMap& columns = input.columns;
        const SettingValues own(old.type->settings, after_.findNode(old.id)->config);
        const auto defines = [&](const std::string& name) {
            return std::ranges::any_of(
                own.texts, [&](const std::string& text) { return lowerAscii(text) == lowerAscii(name); });
        };
        const Lineage lineage = old.bound ? old.bound->properties.lineage : Lineage();
        for (size_t column = 0; column < columns.before.size(); ++column) {
            if (!columns.isRenamed(column))
                continue;
            const std::string name = columns.nameAfter(column);
            const std::string& oldName = columns.before[column].name;
            // A row that misses keeps its own value under the name of the field.
            if (std::ranges::count(old.overwritten, oldName) > 0 && !defines(oldName))
                return true;
            const bool isPassedOn = std::ranges::count(lineage, InputColumn{input.position, column}) > 0;
            if ((defines(name) && !lineage.empty() && !findColumn(columns.before, name)) ||
                (!isPassedOn && old.type->traits.find<GoesByColumnNames>()))
                return true;
        }
        return false;
    }

    bool tryToFollow(const PlannedNode& old, const std::vector<Input>& inputs) {
        if (std::ranges::any_of(inputs, [&](const Input& input) { return dependsOnNames(old, input); }))
            return false;
        const InputMaps maps = mapsOf(inputs);
        const auto losesNothing = [&](const PlannedNode& now) {
            const ColumnMap output = old.outputs.empty() ? ColumnMap() : outputOf(old, now, inputs);
            for (size_t column = 0; column < output.before.size(); ++column) {
                if (!output.places[column] && comesFromKeptColumn(old, column, maps))
                    return false;
            }
            return true;
        };
        // A field that replaced the column in place must go on doing so, which the number of columns tells.
        const auto addsAsMany = [&](const PlannedNode& now) {
            const ColumnMap output = old.outputs.empty() ? ColumnMap() : outputOf(old, now, inputs);
            const ColumnMap& first = inputs.front().columns;
            return losesNothing(now) &&
                   (output.after.size() == output.before.size() ||
                    output.after.size() + first.before.size() == output.before.size() + first.after.size());
        };
        const Json config = renamedSettings(old, inputs, false);
        const bool usesRemoved =
            config != after_.findNode(old.id)->config &&
            std::ranges::any_of(inputs, [](const Input& input) { return !input.columns.keepsColumns(); });
        if (!trySettings(old.id, config, addsAsMany) &&
            !trySettings(old.id, renamedSettings(old, inputs, true), addsAsMany) &&
            !trySettings(old.id, config, losesNothing) &&
            !(usesRemoved && trySettings(old.id, config, nullptr)))
            return false;
        for (const Input& input : followed_.configs.contains(old.id) ? inputs : std::vector<Input>())
            noteNames(input.columns);
        return true;
    }

    /// Keeps the change if the node then binds and `isRight`, or if that is null.
    bool trySettings(const std::string& id, const Json& config,
                     const std::function<bool(const PlannedNode&)>& isRight) {
        FlowDocument changed = after_;
        const bool isSame = std::exchange(changed.findNode(id)->config, config) == config;
        Plan plan = isSame ? Plan() : bind(changed);
        if (const PlannedNode* node = boundIn(isSame ? new_ : plan, id);
            isRight && (!node || !isRight(*node)))
            return false;
        if (!isSame) {
            followed_.configs[id] = config;
            after_ = std::move(changed);
            new_ = std::move(plan);
        }
        return true;
    }

    void restoreNamesFor(const PlannedNode& old, std::vector<Input>& inputs) {
        for (Input& input : inputs) {
            ColumnMap restored = input.columns;
            FollowedRenames::Restoring restoring{input.edge, Json::object()};
            for (size_t column = 0; column < restored.before.size(); ++column) {
                if (const std::optional<size_t> place = restored.places[column];
                    place && restored.isRenamed(column)) {
                    restoring.names.set(restored.after[*place].name,
                                        literalSetting(restored.before[column].name));
                    restored.after[*place].name = restored.before[column].name;
                }
            }
            if (restoring.names.members().empty())
                continue;
            FlowDocument changed = after_;
            FlowEdit edit(changed, registry_);
            restoreNames(edit, restoring);
            Plan plan = bind(changed);
            // Another column has the old name by now.
            if (!boundIn(plan, changed.nodes.back().id) || !plan.findNode(old.id))
                continue;
            noteNames(std::exchange(input.columns, restored));
            followed_.restorings.push_back(std::move(restoring));
            after_ = std::move(changed);
            new_ = std::move(plan);
        }
    }

    /// Any other output has the columns of an input, or those of the first output.
    void keepMaps(const PlannedNode& old, const std::vector<Input>& inputs, const ColumnMap& first) {
        for (const Port& output : old.type->outputs) {
            const PortName port{old.id, output.name};
            const Schema columns = columnsAt(old_, port);
            const auto input = std::ranges::find_if(
                inputs, [&](const Input& each) { return startsWithNames(columns, each.columns.before); });
            maps_[port] = &output == &old.type->outputs.front()
                              ? first
                              : ColumnMap::byName(columns, columnsAt(new_, port),
                                                  input == inputs.end() ? first : input->columns);
        }
    }

    void noteNames(const ColumnMap& columns) {
        for (size_t column = 0; column < columns.before.size() && followed_.names.first.empty(); ++column) {
            if (columns.isDisplaced(column))
                followed_.names = {columns.before[column].name, columns.nameAfter(column)};
        }
        for (size_t column = 0; column < columns.before.size() && followed_.names.first.empty(); ++column) {
            if (columns.isRenamed(column))
                followed_.names = {columns.before[column].name, columns.nameAfter(column)};
        }
    }

    const FlowDocument& before_;
    FlowDocument after_;
    const Registry& registry_;
    const Environment& environment_;
    Plan old_;
    Plan new_;
    /// Of the outputs of the edited node, and of those that follow it.
    std::map<PortName, ColumnMap> maps_;
    FollowedRenames followed_;
};

}

void FollowedRenames::apply(FlowEdit& edit) const {
    for (const auto& [id, config] : configs)
        edit.configure(id, config);
    for (const Restoring& restoring : restorings)
        restoreNames(edit, restoring);
}

FollowedRenames followRenames(const FlowDocument& before, FlowDocument after, const Registry& registry,
                              const Environment& environment) {
    return RenameFollower(before, std::move(after), registry, environment).follow();
}

}

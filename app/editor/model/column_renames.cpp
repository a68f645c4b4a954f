#include "app/editor/model/column_renames.h"

#include "expressions/syntax/syntax.h"
#include "runtime/flow/column_set_setting.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/flow/reach.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

/// The same columns, in the same order, before and after.
struct Renaming {
    Schema before;
    Schema after;

    /// Where the number of columns has changed too, as when a Join's keys no longer have one name, only the
    /// `known` renames are followed.
    static Renaming between(const Schema& before, const Schema& after,
                            const std::vector<std::pair<std::string, std::string>>& known = {}) {
        Renaming renaming{before, before};
        for (size_t column = 0; column < std::min(before.size(), after.size()); ++column) {
            if (before.size() == after.size() ||
                std::ranges::count(known, std::pair(before[column].name, after[column].name)) > 0)
                renaming.after[column].name = after[column].name;
        }
        return renaming.before == renaming.after ? Renaming() : renaming;
    }

    bool empty() const { return before.empty(); }

    std::string ofName(const std::string& name) const {
        const std::optional<size_t> column = findColumn(before, name);
        return column && before[*column].name != after[*column].name ? after[*column].name : name;
    }

    std::string ofExpression(std::string text) const {
        const std::vector<ColumnMention> mentions = columnsNamedIn(text, before);
        for (auto mention = mentions.rbegin(); mention != mentions.rend(); ++mention) {
            if (const std::string& name = after[mention->column].name; name != before[mention->column].name)
                text.replace(mention->offset, mention->size, quoteName(name));
        }
        return text;
    }
};

void collectMentions(const Syntax& syntax, const Schema& columns, size_t skipped,
                     std::vector<ColumnMention>& mentions) {
    if (const auto column =
            syntax.kind == Syntax::Kind::Column ? findColumn(columns, syntax.text) : std::nullopt)
        mentions.push_back({syntax.offset - skipped, syntax.size, *column});
    for (const std::vector<Syntax>* parts : {&syntax.children, &syntax.clauses}) {
        for (const Syntax& part : *parts)
            collectMentions(part, columns, skipped, mentions);
    }
}

/// Rewrites the settings of one node.
class SettingRenamer {
public:
    /// `ofScope` is given a setting's `scope`. With `renamesTexts`, a plain text that is an old name is one
    /// too.
    SettingRenamer(std::function<Renaming(const std::string&)> ofScope, bool renamesTexts)
        : ofScope_(std::move(ofScope)), renamesTexts_(renamesTexts) {}

    void record(const Settings& declared, Json& config) const {
        for (auto& [key, value] : config.members()) {
            if (const auto setting = std::ranges::find(declared, key, &Setting::key);
                setting != declared.end())
                visit(*setting, value);
        }
    }

private:
    void visit(const Setting& setting, Json& value) const {
        const auto shorthand = std::ranges::find(setting.parts, setting.shorthand, &Setting::key);
        if (setting.takesSets && isColumnSet(value)) {
            record(columnSetSettings(setting.scope), value);
        } else if (setting.perRow && value.isObject()) {
            record({{.key = "expression", .kind = SettingKind::Expression}}, value);
        } else if (setting.kind == SettingKind::Record) {
            value.isString() && shorthand != setting.parts.end() ? visit(*shorthand, value)
                                                                 : record(setting.parts, value);
        } else if (setting.kind == SettingKind::List) {
            for (Json& item : value.items())
                visit(setting.parts.front(), item);
        } else if (setting.kind == SettingKind::Map) {
            for (Json::Member& member : value.members())
                member.key = ofScope_(setting.scope).ofName(member.key);
        } else if (value.isString()) {
            rename(setting, value);
        }
    }

    void rename(const Setting& setting, Json& value) const {
        const Renaming renaming = ofScope_(setting.scope);
        if (setting.kind == SettingKind::Expression)
            value = renaming.ofExpression(value.text());
        else if (const std::string name = renaming.ofName(value.text());
                 name != value.text() && (setting.kind == SettingKind::Column ||
                                          (renamesTexts_ && setting.kind == SettingKind::Text)))
            value = literalSetting(name);
    }

    std::function<Renaming(const std::string&)> ofScope_;
    bool renamesTexts_;
};

Schema scopeOfNode(const PlannedNode& node, const std::string& name) {
    const auto found = node.scopes.find(name);
    return found == node.scopes.end() ? Schema() : found->second;
}

Schema outputOf(const PlannedNode* node) {
    return node && node->bound ? node->outputs.front().schema.value_or(Schema()) : Schema();
}

const PlannedNode* nodeIn(const Plan& plan, const std::string& id) {
    const std::optional<size_t> index = plan.findNode(id);
    return index ? &plan.nodes[*index] : nullptr;
}

/// The plain texts among settings, such as names for columns.
void collectTexts(const Settings& declared, const Json& config, std::set<std::string>& texts) {
    const std::function<void(const Setting&, const Json&)> collect = [&](const Setting& setting,
                                                                         const Json& value) {
        if (setting.kind == SettingKind::Text && value.isString())
            texts.insert(value.text());
        if (setting.kind == SettingKind::Record)
            return collectTexts(setting.parts, value, texts);
        for (const Json& item : setting.parts.empty() ? std::vector<Json>() : value.items())
            collect(setting.parts.front(), item);
        for (const Json::Member& member :
             setting.parts.empty() ? std::vector<Json::Member>() : value.members())
            collect(setting.parts.front(), member.value);
    };
    for (const Setting& setting : declared)
        collect(setting, config[setting.key]);
}

class RenameFollower {
public:
    RenameFollower(const FlowDocument& before, FlowDocument after, const Registry& registry,
                   const Environment& environment)
        : before_(before), after_(std::move(after)), registry_(registry), environment_(environment) {}

    FollowedRenames follow() {
        const NodeEntry* edited = soleEditedNode();
        const NodeType* type = edited ? registry_.findNodeType(edited->type) : nullptr;
        if (!type)
            return {};
        const std::string id = edited->id;
        const NodeEntry* earlier = before_.findNode(id);
        collectTexts(type->settings, earlier ? earlier->config : Json(), oldTexts_);
        collectTexts(type->settings, edited->config, newTexts_);
        if (oldTexts_ == newTexts_ || type->role != Role::Transform)
            return {};
        old_ = bind(before_);
        new_ = bind(after_);
        const Renaming renaming = renamingAt(id, *type);
        if (renaming.empty())
            return {};
        for (size_t column = 0; column < renaming.before.size(); ++column) {
            if (renaming.before[column].name != renaming.after[column].name)
                followed_.names.emplace_back(renaming.before[column].name, renaming.after[column].name);
        }
        const std::set<std::string> later = reachedFrom(after_, id);
        for (const PlannedNode& node : old_.nodes) {
            if (node.id != id && later.contains(node.id) && node.bound)
                followAt(node);
        }
        return followed_;
    }

private:
    Plan bind(const FlowDocument& flow) const { return bindFlow(flow, registry_, environment_); }

    const NodeEntry* soleEditedNode() const {
        std::vector<const NodeEntry*> edited;
        for (const NodeEntry& node : after_.nodes) {
            if (const NodeEntry* earlier = before_.findNode(node.id);
                !earlier || earlier->config != node.config)
                edited.push_back(&node);
        }
        const auto feedsAnother = [&](const NodeEntry& node) {
            return std::ranges::any_of(after_.edges,
                                       [&](const Edge& edge) { return edge.from.node == node.id; });
        };
        return edited.size() == 1 && (before_.findNode(edited.front()->id) || feedsAnother(*edited.front()))
                   ? edited.front()
                   : nullptr;
    }

    /// Another column that is chosen in the place of one is no renaming, so a name must have been typed or
    /// taken away.
    Renaming renamingAt(const std::string& id, const NodeType& type) {
        const PlannedNode* now = nodeIn(new_, id);
        if (!now || now->inputWires.empty())
            return {};
        const Schema input = scopeOfNode(*now, type.inputs.front().name);
        const Schema columns = before_.findNode(id) ? outputOf(nodeIn(old_, id)) : input;
        if (!now->bound)
            followWithin(id, type, columns, input);
        Renaming renaming = Renaming::between(columns, outputOf(nodeIn(new_, id)));
        for (size_t column = 0; column < renaming.before.size(); ++column) {
            const std::string& from = renaming.before[column].name;
            const std::string& to = renaming.after[column].name;
            const bool wasTyped = newTexts_.contains(to) && !oldTexts_.contains(to);
            const bool wasTakenAway =
                oldTexts_.contains(from) && !newTexts_.contains(from) && hasSameSource(id, column);
            if (from != to && !wasTyped && !wasTakenAway)
                return {};
        }
        return renaming;
    }

    bool hasSameSource(const std::string& id, size_t column) const {
        const auto sourceIn = [&](const Plan& plan) {
            const PlannedNode* node = nodeIn(plan, id);
            const Lineage lineage = node && node->bound ? node->bound->properties.lineage : Lineage();
            return column < lineage.size() ? lineage[column] : std::nullopt;
        };
        return sourceIn(old_) == sourceIn(new_);
    }

    /// A later field of the same node may use the old name.
    void followWithin(const std::string& id, const NodeType& type, const Schema& columns,
                      const Schema& input) {
        std::vector<std::string> gone;
        std::vector<std::string> come;
        std::ranges::set_difference(oldTexts_, newTexts_, std::back_inserter(gone));
        std::ranges::set_difference(newTexts_, oldTexts_, std::back_inserter(come));
        if (gone.size() == 1 && come.size() == 1 && findColumn(columns, gone.front()) &&
            !findColumn(input, gone.front()))
            tryRenamer(id, type,
                       {[&](const std::string&) {
                            return Renaming{{{gone.front()}}, {{come.front()}}};
                        },
                        false},
                       columns.size());
    }

    void followAt(const PlannedNode& old) {
        const PlannedNode* now = nodeIn(new_, old.id);
        if (!now || old.type->inputs.empty())
            return;
        const auto* table = old.type->traits.find<TableFromInput>();
        std::map<std::string, Renaming> ofInputs;
        for (const Port& input : old.type->inputs)
            ofInputs[input.name] = Renaming::between(scopeOfNode(old, input.name),
                                                     scopeOfNode(*now, input.name), followed_.names);
        const auto ofScope = [&](const std::string& scope) {
            const std::string& input = scope.empty()               ? old.type->inputs.front().name
                                       : scope == "table" && table ? table->input
                                                                   : scope;
            return ofInputs[input];
        };
        // A field that replaced the column in place must go on doing so, which the number of columns tells.
        const size_t columns = outputOf(&old).size();
        if (!tryRenamer(old.id, *old.type, {ofScope, false}, columns) &&
            !tryRenamer(old.id, *old.type, {ofScope, true}, columns))
            tryRenamer(old.id, *old.type, {ofScope, false}, std::nullopt);
    }

    /// Keeps the change only if the node then binds, and has that many columns.
    bool tryRenamer(const std::string& id, const NodeType& type, const SettingRenamer& renamer,
                    std::optional<size_t> columns) {
        FlowDocument changed = after_;
        Json& config = changed.findNode(id)->config;
        renamer.record(type.settings, config);
        const bool isSame = config == after_.findNode(id)->config;
        Plan plan = isSame ? Plan() : bind(changed);
        const PlannedNode* node = nodeIn(isSame ? new_ : plan, id);
        if (!node || !node->bound || (columns && outputOf(node).size() != *columns))
            return false;
        if (!isSame) {
            followed_.configs[id] = config;
            after_ = std::move(changed);
            new_ = std::move(plan);
        }
        return true;
    }

    const FlowDocument& before_;
    FlowDocument after_;
    const Registry& registry_;
    const Environment& environment_;
    /// Of the edited node's settings.
    std::set<std::string> oldTexts_;
    std::set<std::string> newTexts_;
    Plan old_;
    Plan new_;
    FollowedRenames followed_;
};

}

std::vector<ColumnMention> columnsNamedIn(const std::string& text, const Schema& columns) {
    if (const std::optional<size_t> column = findColumn(columns, trimAscii(text));
        column && !isDigit(text.front()))
        return {{0, text.size(), *column}};
    std::vector<ColumnMention> mentions;
    for (const auto& [start, end] :
         {std::pair<std::string, std::string>(), {"RANK() OVER (ORDER BY ", "\n)"}}) {
        try {
            collectMentions(parseExpression(std::string(start).append(text).append(end)), columns,
                            start.size(), mentions);
            break;
        } catch (const ExpressionError&) {
            continue;
        }
    }
    // The parser repeats an operand for some forms.
    std::ranges::sort(mentions, {}, &ColumnMention::offset);
    mentions.erase(std::unique(mentions.begin(), mentions.end(),
                               [](const auto& a, const auto& b) { return a.offset == b.offset; }),
                   mentions.end());
    return mentions;
}

FollowedRenames followRenames(const FlowDocument& before, FlowDocument after, const Registry& registry,
                              const Environment& environment) {
    return RenameFollower(before, std::move(after), registry, environment).follow();
}

}

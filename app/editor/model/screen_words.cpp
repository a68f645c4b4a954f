#include "app/editor/model/screen_words.h"

#include "app/editor/model/wording.h"
#include "runtime/plan/graph.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

const Setting* withKey(const Settings& settings, const std::string& key) {
    const auto found = std::ranges::find(settings, key, &Setting::key);
    return found == settings.end() || found->label.empty() ? nullptr : &*found;
}

bool hasChoice(const Setting& setting, const std::string& word) {
    return std::ranges::count(setting.choices, word) > 0;
}

/// Calls `visit` for each step of a place, with its setting or null.
void forEachStep(const Settings& settings, const std::string& place,
                 const std::function<void(const QString& step, const Setting*, bool isItem)>& visit) {
    const Settings* level = &settings;
    for (const QString& step : toQt(place).split('.', Qt::SkipEmptyParts)) {
        const Setting* setting = withKey(*level, step.section('[', 0, 0).toStdString());
        const bool isItem = setting && step.contains('[') && setting->kind == SettingKind::List;
        visit(step, setting, isItem);
        if (setting)
            level = isItem ? &setting->parts.front().parts : &setting->parts;
    }
}

QString replacingMatches(const QString& text, const QRegularExpression& pattern,
                         const std::function<QString(const QRegularExpressionMatch&)>& replacement) {
    QString result;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : pattern.globalMatch(text)) {
        result += text.mid(copied, match.capturedStart() - copied) + replacement(match);
        copied = match.capturedEnd();
    }
    return result + text.mid(copied);
}

/// A setting that a message names, and the values that it names for it.
struct Mention {
    const PlannedNode* node;
    const Setting* setting;
    std::vector<Json> values;
};

class Glossary {
public:
    Glossary(const Plan& plan, size_t node) : plan_(plan), node_(node) {}

    /// A column may have the name of a setting.
    bool isColumn(const std::string& word) const {
        return std::ranges::any_of(plan_.nodes[node_].scopes, [&](const auto& scope) {
            return std::ranges::count(scope.second, word, &Field::name) > 0;
        });
    }

    std::optional<Mention> settingNamed(const std::string& key) const {
        const std::vector<bool> feeds = upstreamOf(plan_, {node_});
        std::vector<Mention> found;
        for (size_t index = node_ + 1; index-- > 0;) {
            const PlannedNode& node = plan_.nodes[index];
            const bool mayBeMeant =
                node.type && feeds[index] && (index == node_ || node.type->role == Role::Source);
            if (const Setting* setting = mayBeMeant ? withKey(node.type->settings, key) : nullptr) {
                if (index == node_)
                    return Mention{&node, setting};
                found.push_back({&node, setting});
            }
        }
        // With several readers, nothing says which one to set.
        if (found.size() > 1)
            found.front().node = nullptr;
        return found.empty() ? std::nullopt : std::optional(found.front());
    }

private:
    const Plan& plan_;
    size_t node_;
};

std::vector<Remedy> remediesFor(const std::vector<Mention>& mentions) {
    constexpr size_t mostButtons = 3;
    std::vector<Remedy> remedies;
    for (const auto& [node, setting, values] : mentions) {
        const size_t before = remedies.size();
        const QString label = toQt(setting->label);
        for (const Json& value : node ? values : std::vector<Json>()) {
            const QString shown = value.isString() && !setting->choiceLabels.empty()
                                      ? labelOfChoice(*setting, value.text())
                                      : label + ": " +
                                            (value.isString() ? toQt(value.text())
                                             : value.isTrue() ? "on"
                                                              : "off");
            if (const Remedy remedy{node->id, setting->key, value, shown};
                value != node->settings[setting->key] && std::ranges::count(remedies, remedy) == 0)
                remedies.push_back(remedy);
        }
        if (node && remedies.size() == before)
            remedies.push_back({node->id, setting->key, {}, label + "…"});
    }
    remedies.resize(std::min(remedies.size(), mostButtons));
    return remedies;
}

}

QString labelOfChoice(const Setting& setting, const std::string& choice) {
    const size_t index = std::ranges::find(setting.choices, choice) - setting.choices.begin();
    return toQt(index < setting.choiceLabels.size() ? setting.choiceLabels[index] : choice);
}

QString labelOfPlace(const Settings& settings, const std::string& place) {
    QStringList labels;
    forEachStep(settings, place, [&](const QString& step, const Setting* setting, bool isItem) {
        const QString number =
            isItem ? ' ' + QString::number(step.section('[', 1, 1).chopped(1).toInt() + 1) : "";
        labels << (setting ? toQt(setting->label) + number : step);
    });
    return labels.join(" › ");
}

const Setting* settingAt(const Settings& settings, const std::string& place) {
    const Setting* last = nullptr;
    forEachStep(settings, place, [&](const QString&, const Setting* setting, bool) { last = setting; });
    return last;
}

std::string helpInScreenWords(const std::string& help, const Settings& settings, const Setting* own) {
    static const QRegularExpression code("`([^`]*)`");
    return replacingMatches(toQt(help), code,
                            [&](const QRegularExpressionMatch& match) {
                                const std::string word = match.captured(1).toStdString();
                                if (own && !own->choiceLabels.empty() && hasChoice(*own, word))
                                    return "“" + labelOfChoice(*own, word) + "”";
                                const Setting* other =
                                    own && hasChoice(*own, word) ? nullptr : withKey(settings, word);
                                return other ? "“" + toQt(other->label) + "”" : match.captured();
                            })
        .toStdString();
}

ScreenText inScreenWords(const std::string& message, const Plan& plan, size_t node,
                         const std::string& place) {
    static const QRegularExpression word(R"re("([^"]*)"(?! port)|"[^"]*"|\b(true|false)\b)re");
    const Glossary glossary(plan, node);
    std::vector<Mention> mentions;
    if (const Setting* own =
            plan.nodes[node].type ? withKey(plan.nodes[node].type->settings, place) : nullptr)
        mentions.push_back({&plan.nodes[node], own});
    const QString text = replacingMatches(toQt(message), word, [&](const QRegularExpressionMatch& match) {
        const std::string quoted = match.captured(1).toStdString();
        if (match.hasCaptured(2) && !mentions.empty() && mentions.back().setting->kind == SettingKind::Bool) {
            const bool isOn = match.captured(2) == "true";
            mentions.back().values.emplace_back(isOn);
            return QString(isOn ? "on" : "off");
        }
        if (quoted.empty() || glossary.isColumn(quoted))
            return match.captured();
        for (auto mention = mentions.rbegin(); mention != mentions.rend(); ++mention) {
            if (hasChoice(*mention->setting, quoted)) {
                mention->values.emplace_back(quoted);
                return '"' + labelOfChoice(*mention->setting, quoted) + '"';
            }
        }
        const std::optional<Mention> named = glossary.settingNamed(quoted);
        if (named && std::ranges::count(mentions, named->setting, &Mention::setting) == 0)
            mentions.push_back(*named);
        return named ? '"' + toQt(named->setting->label) + '"' : match.captured();
    });
    return {text, remediesFor(mentions)};
}

}

#include "runtime/diagnostics/message.h"

#include <fmt/args.h>

namespace rowflow {

std::string Message::fault(const Naming& naming) const {
    fmt::dynamic_format_arg_store<fmt::format_context> texts;
    for (const auto& [text, isSettingKey] : arguments_)
        texts.push_back(isSettingKey ? fmt::format("{}", SettingKey{naming ? naming(text) : text}) : text);
    return fmt::vformat(format_, texts);
}

std::string Message::sentences(const Naming& naming) const {
    std::string text = fault(naming);
    if (row && !row->words.empty())
        text += fmt::format(" The row is from {}.", row->words);
    return fix.empty() ? text : text + ' ' + fix;
}

std::string Message::withExcerpt(const Naming& naming) const {
    return excerpt ? fmt::format("At {}: {}", excerpt->words, sentences(naming)) : sentences(naming);
}

std::string Message::whole() const {
    return setting.empty() ? withExcerpt() : fmt::format("setting \"{}\": {}", setting, withExcerpt());
}

Message Message::about(std::string place) const {
    Message placed = setting.empty() ? *this : Message(whole(), code);
    placed.setting = std::move(place);
    return placed;
}

Message Message::at(Excerpt stretch) const {
    Message placed = setting.empty() && !excerpt ? *this : Message(whole(), code);
    placed.excerpt = std::move(stretch);
    return placed;
}

Message Message::within(std::string_view owner) const {
    return {fmt::format("{}: {}", owner, whole()), code == Code::MissingValue ? Code::Other : code};
}

Message Message::transformed(const std::function<std::string(std::string)>& change) const {
    Message changed = *this;
    for (Argument& argument : changed.arguments_)
        argument.text = change(argument.text);
    if (changed.excerpt)
        changed.excerpt->words = change(changed.excerpt->words);
    if (changed.row)
        changed.row->words = change(changed.row->words);
    changed.fix = change(fix);
    return changed;
}

}

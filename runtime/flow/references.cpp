#include "runtime/flow/references.h"

#include "runtime/flow/secret_forms.h"
#include "runtime/text/names.h"
#include "runtime/text/url_scheme.h"
#include "runtime/text/utf8.h"

#include <QFile>

namespace rowflow {
namespace {

std::string fileContent(const std::filesystem::path& path) {
    constexpr qint64 mostBytes = 1 << 20;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw RunError("cannot read {}: {}. Check the path.", path.string(),
                       file.errorString().toStdString());
    std::string content = file.read(mostBytes + 1).toStdString();
    if (std::ssize(content) > mostBytes)
        throw FlowError("{} is larger than 1 MB, which is too much for a setting.", path.string());
    while (content.ends_with('\n') || content.ends_with('\r'))
        content.pop_back();
    return content;
}

std::string variableValue(std::string_view nameAndFallback) {
    const size_t split = nameAndFallback.find(":-");
    const std::string name(nameAndFallback.substr(0, split));
    const char* value = std::getenv(name.c_str());
    if (split != std::string_view::npos && (!value || !*value))
        return std::string(nameAndFallback.substr(split + 2));
    if (!value)
        throw FlowError("the environment variable {0} is not set. Set it, or write ${{env:{0}:-fallback}}.",
                        name);
    return value;
}

}

References::References(const Json& declaredParameters, Environment environment)
    : environment_(std::move(environment)) {
    for (const auto& [name, value] : declaredParameters.members()) {
        declared_.push_back(name);
        if (!value.isNull())
            parameters_[name] = value.text();
    }
    for (const auto& [name, value] : environment_.parameters) {
        if (!declaredParameters.has(name))
            throw FlowError("The flow has no parameter {} under \"parameters\". {}", inQuotes(name),
                            suggestName(name, declared_));
        parameters_[name] = value;
        pathStarts_.try_emplace(name);
    }
}

References References::forInnerFlow(const Json& declaredParameters, const std::filesystem::path& path,
                                    const Json& given, const NamedLookups& lookups) {
    Environment environment = environment_;
    environment.folder = path.parent_path();
    environment.flowFiles.push_back(path);
    environment.lookups = &lookups;
    environment.parameters.clear();
    for (const auto& [name, value] : given.members()) {
        if (!value.isNull())
            environment.parameters[name] = expand(value.text());
    }
    References inner(declaredParameters, std::move(environment));
    inner.seen_ = seen_;
    for (auto& [name, start] : inner.pathStarts_)
        start = startOfPath(given[name].text(), environment_.folder);
    return inner;
}

References References::with(const std::map<std::string, std::string>& parameters) const {
    References more = *this;
    for (const auto& [name, value] : parameters) {
        more.parameters_[name] = value;
        // A path that it gives starts from the flow's folder.
        more.pathStarts_.erase(name);
    }
    return more;
}

std::string References::expand(std::string_view text) {
    std::string expanded;
    for (size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
        if (open > 0 && text[open - 1] == '$') {
            expanded.append(text.substr(0, open)) += '{';
            text.remove_prefix(open + 2);
            continue;
        }
        const size_t close = text.find('}', open);
        if (close == std::string_view::npos)
            throw FlowError("a \"${{\" is never closed. Write \"$${{\" for those characters themselves.");
        expanded.append(text.substr(0, open)) += valueOf(text.substr(open + 2, close - open - 2));
        text.remove_prefix(close + 1);
    }
    return expanded.append(text);
}

std::string References::valueOf(std::string_view reference) {
    const std::string_view kind = reference.substr(0, reference.find(':') + 1);
    const std::string name(reference.substr(kind.size()));
    if (kind == "param:") {
        if (const auto found = parameters_.find(name); found != parameters_.end())
            return found->second;
        if (std::ranges::count(declared_, name) > 0)
            throw FlowError("the parameter {0} has no value. Give one with -p {0}=VALUE, or in the "
                            "\"parameters\" of a node that uses this flow.",
                            name);
        throw FlowError("there is no parameter {} under \"parameters\". {}", inQuotes(name),
                        suggestName(name, declared_));
    }
    if (!environment_.trusted && (kind == "env:" || kind == "file:" || kind == "secret:"))
        throw RunError("${{{}}} is not read until you trust this flow.", reference);
    if (kind == "env:")
        return variableValue(name);
    if (kind == "file:") {
        noteFile(environment_.folder / name, false);
        return fileContent(environment_.folder / name);
    }
    if (kind == "secret:") {
        std::string secret = environment_.readSecret(name);
        markSecret(secret);
        return secret;
    }
    throw FlowError("${{{}}} is not a reference. Write ${{param:NAME}}, ${{env:NAME}}, ${{file:PATH}} or "
                    "${{secret:NAME}}, or \"$${{\" for those characters themselves.",
                    reference);
}

std::string References::expandPath(std::string_view text, const std::filesystem::path& folder) {
    std::string path = expand(text);
    if (path == "-" && !environment_.hasStandardStreams)
        throw FlowError("\"-\" is standard input or output, which only flowrun has. Choose a file.");
    return path.empty() || path == "-" || !schemeOf(path).empty()
               ? path
               : (startOfPath(text, folder) / path).string();
}

std::filesystem::path References::startOfPath(std::string_view text,
                                              const std::filesystem::path& folder) const {
    for (const auto& [name, start] : pathStarts_) {
        if (text.starts_with("${param:" + name + "}"))
            return start;
    }
    return folder;
}

void References::refuseIn(std::string_view code, std::string_view advice) const {
    for (size_t open = 0; (open = code.find("${", open)) != std::string_view::npos; open += 2) {
        const std::string_view inside = code.substr(open + 2, code.find('}', open) - open - 2);
        const std::string_view kind = inside.substr(0, inside.find(':') + 1);
        if (kind == "param:" || kind == "env:" || kind == "file:" || kind == "secret:" ||
            std::ranges::count(declared_, inside) > 0)
            throw FlowError("${{{}}} is not expanded here, so that a value can never become code. {}", inside,
                            advice);
    }
}

void References::noteFile(const std::string& path, bool isOutput) {
    const std::lock_guard lock(seen_->mutex);
    const auto isThat = [&](const NamedFile& file) { return file.path == path && file.isOutput == isOutput; };
    if (!path.empty() && std::ranges::none_of(seen_->files, isThat))
        seen_->files.push_back({path, isOutput, FileStamp::of(path)});
}

std::vector<NamedFile> References::files() const {
    const std::lock_guard lock(seen_->mutex);
    return seen_->files;
}

void References::markSecret(const std::string& value) {
    const std::lock_guard lock(seen_->mutex);
    if (!seen_->secrets.contains(value))
        seen_->secrets.merge(formsOfSecret(value));
}

Message References::redactMessage(const Message& message) const {
    return message.transformed([this](std::string text) { return redact(std::move(text)); });
}

std::string References::redact(std::string text) const {
    const std::lock_guard lock(seen_->mutex);
    // All are found before any is replaced, since one secret may lie inside another.
    std::vector<bool> isSecret;
    for (const std::string& secret : seen_->secrets) {
        for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += secret.size()) {
            isSecret.resize(text.size());
            std::fill_n(isSecret.begin() + static_cast<ptrdiff_t>(at), secret.size(), true);
        }
    }
    if (isSecret.empty())
        return text;
    std::string shown;
    for (size_t at = 0; at < text.size(); ++at) {
        if (!isSecret[at])
            shown += text[at];
        else if (at == 0 || !isSecret[at - 1])
            shown += "***";
    }
    return shown;
}

}

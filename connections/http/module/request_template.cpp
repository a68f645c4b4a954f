#include "connections/http/module/request_template.h"

#include "connections/http/module/urls.h"
#include "runtime/flow/settings.h"
#include "runtime/values/number_text.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

std::string textOf(const KeyTexts& key, std::optional<size_t> part) {
    return part ? key[*part] : fmt::to_string(fmt::join(key, "\x1F"));
}

template <class Spell>
std::string joinedByCommas(std::span<const KeyTexts> keys, Spell spell) {
    std::string joined;
    for (const KeyTexts& key : keys)
        joined.append(&key == keys.data() ? "" : ",").append(spell(key));
    return joined;
}

/// Such segments are resolved on the way, even when they are encoded.
bool hasDotSegment(const std::string& encoded) {
    const QByteArrayList segments =
        QByteArray::fromStdString(encoded.substr(0, encoded.find('?'))).split('/');
    return std::ranges::any_of(segments, [](const QByteArray& segment) {
        const QByteArray plain = QByteArray::fromPercentEncoding(segment);
        return plain == "." || plain == "..";
    });
}

Repetition repetitionOf(const Json& settings, Repetition ofPost) {
    // GraphQL says in so many words whether it only asks.
    static const QRegularExpression graphQlQuery(
        R"(^(?!.*\bmutation\b).*"query"\s*:\s*"(\s|\\n)*(query\b|\{(?!\{)))",
        QRegularExpression::DotMatchesEverythingOption);
    const std::string& method = settings["method"].text();
    if (method == "GET" || settings["safeToRepeat"].isTrue())
        return Repetition::Harmless;
    if (method != "POST")
        return Repetition::Harmful;
    const bool asks = ofPost == Repetition::Unknown &&
                      graphQlQuery.match(QString::fromStdString(settings["body"].text())).hasMatch();
    return asks ? Repetition::Harmless : ofPost;
}

}

RequestTemplate::RequestTemplate(const QUrl& baseUrl, const Json& settings, std::string word, size_t parts,
                                 Repetition ofPost)
    : word_(std::move(word)), sent_(parts), method_(settings["method"].text()),
      repetition_(repetitionOf(settings, ofPost)), encodesKeys_(settings["encodeKey"] != Json(false)),
      keysAsNumbers_(settings["keysAsNumbers"].isTrue()),
      base_(baseUrl.toEncoded(QUrl::RemoveQuery).toStdString()),
      baseQuery_(baseUrl.query(QUrl::FullyEncoded).toStdString()) {
    const std::string& target = settings["path"].text();
    if (target.starts_with("http://") || target.starts_with("https://"))
        throw SettingError("path",
                           "it is added to the connection's \"baseUrl\", so it cannot be a whole address.");
    const size_t queryStart = std::min(target.find('?'), target.size());
    if (queryStart > 0) {
        base_.erase(base_.find_last_not_of('/') + 1);
        const size_t start = target.starts_with('/') ? 1 : 0;
        for (const QByteArray& segment :
             QByteArray::fromStdString(target.substr(start, queryStart - start)).split('/'))
            segments_.push_back(parseUrlPart(segment.toStdString()));
    }
    if (queryStart < target.size())
        query_ = parseUrlPart(target.substr(queryStart + 1));
    parseBody(settings["body"].text());
    if (takesMany_ && takesOne_)
        throw SettingError("path",
                           fmt::format("a request has either {{{{{0}}}}} or {{{{{0}s}}}}, not both.", word_));
}

RequestTemplate::Pieces RequestTemplate::parse(const std::string& text, const std::string& setting) {
    static const QRegularExpression pattern(R"(\{\{\s*(\w+)(?:\.(\d+))?\s*\}\})");
    const QString source = QString::fromStdString(text);
    Pieces pieces;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& found : pattern.globalMatch(source)) {
        const std::string name = found.captured(1).toStdString();
        Mark mark{.isMany = name == word_ + 's'};
        if (!found.captured(2).isEmpty())
            mark.part = found.captured(2).left(9).toUInt();
        if ((name != word_ && !mark.isMany) || mark.part.value_or(0) >= sent_.size()) {
            throw SettingError(
                setting,
                fmt::format(
                    "{} stands for nothing here.{}", found.captured().toStdString(),
                    sent_.empty()
                        ? ""
                        : fmt::format(" Write {{{{{0}}}}}, or {{{{{0}.0}}}} for its first part.", word_)));
        }
        (mark.isMany ? takesMany_ : takesOne_) = true;
        for (size_t part = 0; part < sent_.size(); ++part)
            sent_[part] = sent_[part] || mark.part.value_or(part) == part;
        pieces.push_back({source.mid(done, found.capturedStart() - done).toStdString(), mark});
        done = found.capturedEnd();
    }
    pieces.push_back({source.mid(done).toStdString()});
    return pieces;
}

RequestTemplate::Pieces RequestTemplate::parseUrlPart(const std::string& text) {
    Pieces pieces = parse(text, "path");
    for (Piece& piece : pieces)
        piece.text = looselyEncoded(piece.text);
    return pieces;
}

void RequestTemplate::parseBody(const std::string& text) {
    if (text.empty())
        return;
    if (method_ == "GET")
        throw SettingError("body", "a GET has no body. Set \"method\" to \"POST\".");
    body_ = parse(text, "body");
    bool isInString = false;
    std::string sample;
    for (Piece& piece : body_) {
        for (size_t at = 0; at < piece.text.size(); ++at) {
            isInString = isInString != (piece.text[at] == '"');
            at += piece.text[at] == '\\' ? 1 : 0;
        }
        sample += piece.text;
        if (piece.mark) {
            piece.mark->isInString = isInString;
            sample += isInString ? "x" : keysAsNumbers_ ? "null" : "\"x\"";
        }
    }
    try {
        Json::parse(sample);
    } catch (const JsonSyntaxError& error) {
        throw SettingError("body",
                           fmt::format("it must be JSON once its marks are filled in: {}.", error.what()));
    }
}

bool RequestTemplate::canSend(const KeyTexts& key) const {
    const auto isBent = [&](const Pieces& segment) {
        if (segment.size() == 1)
            return false;
        const std::string text = inPath(segment, {&key, 1});
        return text.empty() || text.starts_with('/') || text.starts_with('?') || hasDotSegment(text);
    };
    const auto lacksNumber = [&](const Piece& piece) {
        return keysAsNumbers_ && piece.mark && !piece.mark->isInString &&
               !isJsonNumber(textOf(key, piece.mark->part));
    };
    return std::ranges::none_of(segments_, isBent) && std::ranges::none_of(body_, lacksNumber);
}

HttpRequest RequestTemplate::request(std::span<const KeyTexts> keys) const {
    std::string url = base_;
    for (const Pieces& segment : segments_)
        url += '/' + inPath(segment, keys);
    for (const std::string& query : {baseQuery_, inUrl(query_, keys)}) {
        if (!query.empty())
            url += (url.find('?') == std::string::npos ? '?' : '&') + query;
    }
    return {.method = method_, .url = urlFromEncoded(url), .body = inBody(keys), .repetition = repetition_};
}

std::string RequestTemplate::inPath(const Pieces& segment, std::span<const KeyTexts> keys) const {
    const std::string text = inUrl(segment, keys);
    // A key that is not encoded may be a whole path, with its own first slash.
    return text.substr(&segment == segments_.data() && text.starts_with('/') ? 1 : 0);
}

std::string RequestTemplate::inUrl(const Pieces& pieces, std::span<const KeyTexts> keys) const {
    std::string url;
    for (const Piece& piece : pieces) {
        url += piece.text;
        if (!piece.mark)
            continue;
        url += joinedByCommas(keys, [this, part = piece.mark->part](const KeyTexts& key) {
            return encodesKeys_ ? percentEncoded(textOf(key, part)) : looselyEncoded(textOf(key, part));
        });
    }
    return url;
}

std::string RequestTemplate::inBody(std::span<const KeyTexts> keys) const {
    std::string body;
    for (const Piece& piece : body_) {
        body += piece.text;
        if (!piece.mark)
            continue;
        const Mark& mark = *piece.mark;
        const std::string values = joinedByCommas(keys, [&](const KeyTexts& key) {
            const std::string text = textOf(key, mark.part);
            const std::string quoted = Json(text).compact();
            return mark.isInString ? quoted.substr(1, quoted.size() - 2) : keysAsNumbers_ ? text : quoted;
        });
        body += mark.isMany && !mark.isInString ? '[' + values + ']' : values;
    }
    return body;
}

}

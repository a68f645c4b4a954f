#pragma once

#include "connections/http/module/http_message.h"
#include "runtime/values/json.h"

#include <optional>
#include <span>

namespace rowflow {

/// The parts of one key.
using KeyTexts = std::vector<std::string>;

/// A node's `method`, `path` and `body`, with marks such as {{key}} that are filled in for each request.
class RequestTemplate {
public:
    /// The marks are {{word}}, {{word.0}} up to `parts`, and {{words}}. `ofPost` is what the node's POSTs
    /// are, unless its `safeToRepeat` is set. Throws SettingError.
    RequestTemplate(const QUrl& baseUrl, const Json& settings, std::string word, size_t parts,
                    Repetition ofPost);

    bool takesMany() const { return takesMany_; }
    Repetition repetition() const { return repetition_; }
    bool sends(size_t part) const { return sent_[part]; }

    /// False for a key that would change the shape of the path, or is not the number that it must be.
    bool canSend(const KeyTexts& key) const;
    /// For keys that can be sent: one, unless it takes many.
    HttpRequest request(std::span<const KeyTexts> keys) const;

private:
    struct Mark {
        std::optional<size_t> part;
        bool isMany = false;
        bool isInString = false;
    };

    /// Text, and the mark that follows it.
    struct Piece {
        std::string text;
        std::optional<Mark> mark;
    };
    using Pieces = std::vector<Piece>;

    Pieces parse(const std::string& text, const std::string& setting);
    Pieces parseUrlPart(const std::string& text);
    void parseBody(const std::string& text);
    std::string inPath(const Pieces& segment, std::span<const KeyTexts> keys) const;
    std::string inUrl(const Pieces& pieces, std::span<const KeyTexts> keys) const;
    std::string inBody(std::span<const KeyTexts> keys) const;

    std::string word_;
    std::vector<bool> sent_;
    bool takesMany_ = false;
    bool takesOne_ = false;

    std::string method_;
    Repetition repetition_;
    bool encodesKeys_;
    bool keysAsNumbers_;
    std::string base_;
    std::string baseQuery_;
    std::vector<Pieces> segments_;
    Pieces query_;
    Pieces body_;
};

}

#pragma once

#include <memory>
#include <string>
#include <vector>

namespace rowflow {

using SharedText = std::shared_ptr<const std::string>;

/// The body of a reply. A long text that the server keeps anyway is shared with it, and not copied.
class ReplyText {
public:
    ReplyText() = default;
    ReplyText(std::string text) : last_(std::move(text)) {}
    ReplyText(const SharedText& text) { *this += text; }

    ReplyText& operator+=(std::string_view text) {
        last_ += text;
        return *this;
    }

    ReplyText& operator+=(const SharedText& text) {
        constexpr size_t mostCopied = 1024;
        if (text->size() <= mostCopied)
            return *this += *text;
        endPart();
        parts_.push_back(text);
        return *this;
    }

    std::vector<SharedText> takeParts() {
        endPart();
        return std::move(parts_);
    }

private:
    void endPart() {
        if (!last_.empty())
            parts_.push_back(std::make_shared<const std::string>(std::move(last_)));
        last_.clear();
    }

    std::vector<SharedText> parts_;
    std::string last_;
};

}

#pragma once

#include <re2/re2.h>

#include <memory>
#include <span>
#include <string_view>

struct pcre2_real_code_8;

namespace rowflow {

/// A pattern in RE2's notation. RE2 defines every answer and bounds its time. Where PCRE2's machine code must
/// give the same answer, that is tried first on short texts, on which it is several times as quick.
/// Any thread may use it.
class CompiledRegex {
public:
    CompiledRegex(const std::string& pattern, const RE2::Options& options);

    const RE2& plain() const { return plain_; }
    bool hasMachineCode() const { return machineCode_ != nullptr; }

    bool isFoundIn(std::string_view text) const { return find(text, 0, {}); }
    /// Sets `groups`, of at most ten, to those of the first match from the byte `from` on. The first is all
    /// of it.
    bool find(std::string_view text, size_t from, std::span<re2::StringPiece> groups) const;

private:
    RE2 plain_;
    std::shared_ptr<pcre2_real_code_8> machineCode_;
    /// Otherwise the two agree only on whether there is a match.
    bool agreesOnPlaces_ = false;
};

}

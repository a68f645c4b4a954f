#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

namespace rowflow {

/// Turns a stream of bytes from one text encoding into another.
class Transcoder {
public:
    /// Throws a SettingError about "encoding" if either is unknown.
    Transcoder(const std::string& from, const std::string& to);
    ~Transcoder();
    Transcoder(const Transcoder&) = delete;
    Transcoder& operator=(const Transcoder&) = delete;

    /// Moves all that it can from `input` to `output`. Gives false if it stopped at something that cannot
    /// be converted; otherwise what is left of `input` is the start of a character.
    bool convert(std::string_view& input, std::string& output);

private:
    iconv_t converter_;
};

bool isUtf8Name(std::string_view encoding);

}

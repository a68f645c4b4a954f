#include "connections/storage/transcoder.h"

#include "runtime/flow/settings.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {

Transcoder::Transcoder(const std::string& from, const std::string& to)
    : converter_(iconv_open(to.c_str(), from.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
        throw SettingError("encoding",
                           inQuotes(isUtf8Name(from) ? to : from) +
                               " is not a known encoding. Try UTF-8, windows-1252, ISO-8859-15 or UTF-16.");
    }
}

Transcoder::~Transcoder() {
    iconv_close(converter_);
}

bool Transcoder::convert(std::string_view& input, std::string& output) {
    const size_t start = output.size();
    size_t room = input.size() * 4 + 16;
    output.resize(start + room);
    char* from = const_cast<char*>(input.data());
    size_t left = input.size();
    char* to = output.data() + start;
    const bool valid =
        iconv(converter_, &from, &left, &to, &room) != static_cast<size_t>(-1) || errno != EILSEQ;
    output.resize(to - output.data());
    input.remove_prefix(input.size() - left);
    return valid;
}

bool isUtf8Name(std::string_view encoding) {
    return equalIgnoringAsciiCase(encoding, "UTF-8") || equalIgnoringAsciiCase(encoding, "UTF8");
}

}

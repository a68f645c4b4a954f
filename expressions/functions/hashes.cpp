#include "expressions/functions/families.h"
#include "runtime/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QCryptographicHash>

namespace rowflow {
namespace {

/// The result lasts until this thread's next call.
template <QCryptographicHash::Algorithm Algorithm>
Text digest(Text bytes) {
    thread_local QCryptographicHash hash(Algorithm);
    hash.reset();
    hash.addData(QByteArrayView(bytes.data(), std::ssize(bytes)));
    const QByteArrayView result = hash.resultView();
    return {result.data(), static_cast<size_t>(result.size())};
}

Text inHex(Call& call, Text bytes) {
    char* out = call.startText(bytes.size() * 2);
    for (const char byte : bytes) {
        *out++ = "0123456789abcdef"[byte >> 4 & 15];
        *out++ = "0123456789abcdef"[byte & 15];
    }
    return call.finishText(out);
}

struct Encoding {
    explicit Encoding(Text name) : isHex(equalIgnoringAsciiCase(name, "hex")) {
        if (!isHex && !equalIgnoringAsciiCase(name, "base64"))
            throw Error("{} is not an encoding. Choose from 'hex' and 'base64'.", inQuotes(name));
    }

    bool isHex;
};

Text md5(Call& call, Text bytes) {
    return inHex(call, digest<QCryptographicHash::Md5>(bytes));
}

Bytes sha256(Call& call, Text bytes) {
    return {call.keepText(digest<QCryptographicHash::Sha256>(bytes))};
}

Text encode(Call& call, Text bytes, const Encoding& encoding) {
    if (encoding.isHex)
        return inHex(call, bytes);
    const QByteArray encoded = QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toBase64();
    return call.keepText({encoded.begin(), encoded.end()});
}

}

void addHashFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Other");
    family.add({"MD5(text)", "The MD5 hash, as 32 hexadecimal digits.", "MD5('')",
                "d41d8cd98f00b204e9800998ecf8427e"},
               {rowBody([](Call& call, Text text) { return md5(call, text); }),
                rowBody([](Call& call, Bytes value) { return md5(call, value.bytes); })});
    family.add({"SHA256(text)", "The SHA-256 hash, as bytes. ENCODE makes it text.",
                "LEFT(ENCODE(SHA256('abc'), 'hex'), 8)", "ba7816bf"},
               {rowBody([](Call& call, Text text) { return sha256(call, text); }),
                rowBody([](Call& call, Bytes value) { return sha256(call, value.bytes); })});
    family.add({"ENCODE(bytes, 'hex' | 'base64')", "Bytes, or the UTF-8 of a text, in that encoding.",
                "ENCODE('Ana', 'base64')", "QW5h"},
               {rowBody([](Call& call, Text text, const Encoding& encoding) {
                    return encode(call, text, encoding);
                }),
                rowBody([](Call& call, Bytes value, const Encoding& encoding) {
                    return encode(call, value.bytes, encoding);
                })});
}

}

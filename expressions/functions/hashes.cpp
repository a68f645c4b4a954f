#include "expressions/functions/families.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QByteArray>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

namespace rowflow {
namespace {

template <class Context, size_t Size>
std::array<char, Size> digest(const nettle_hash& algorithm, Text bytes) {
    Context context;
    std::array<char, Size> result;
    algorithm.init(&context);
    algorithm.update(&context, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
    algorithm.digest(&context, Size, reinterpret_cast<uint8_t*>(result.data()));
    return result;
}

Text inHex(Call& call, Text bytes) {
    static constexpr auto pairs = [] {
        std::array<std::array<char, 2>, 256> all{};
        for (size_t byte = 0; byte < all.size(); ++byte)
            all[byte] = {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        return all;
    }();
    char* out = call.startText(bytes.size() * 2);
    for (const char byte : bytes) {
        std::memcpy(out, pairs[static_cast<uint8_t>(byte)].data(), 2);
        out += 2;
    }
    return call.finishText(out);
}

struct DigestFormat {
    explicit DigestFormat(Text name) : isHex(equalIgnoringAsciiCase(name, "hex")) {
        if (!isHex && !equalIgnoringAsciiCase(name, "base64"))
            throw Error("{} is not an encoding. Choose from 'hex' and 'base64'.", inQuotes(name));
    }

    bool isHex;
};

Text md5(Call& call, Text bytes) {
    const auto hash = digest<md5_ctx, MD5_DIGEST_SIZE>(nettle_md5, bytes);
    return inHex(call, {hash.data(), hash.size()});
}

Bytes sha256(Call& call, Text bytes) {
    const auto hash = digest<sha256_ctx, SHA256_DIGEST_SIZE>(nettle_sha256, bytes);
    return {call.keepText({hash.data(), hash.size()})};
}

Text encode(Call& call, Text bytes, const DigestFormat& encoding) {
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
               {rowBody([](Call& call, Text text, const DigestFormat& encoding) {
                    return encode(call, text, encoding);
                }),
                rowBody([](Call& call, Bytes value, const DigestFormat& encoding) {
                    return encode(call, value.bytes, encoding);
                })});
}

}

#include "expressions/functions/encodings.h"
#include "expressions/functions/families.h"
#include "runtime/functions/row_body.h"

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

Text md5(Call& call, Text bytes) {
    const auto hash = digest<md5_ctx, MD5_DIGEST_SIZE>(nettle_md5, bytes);
    return inHex(call, {hash.data(), hash.size()});
}

Bytes sha256(Call& call, Text bytes) {
    const auto hash = digest<sha256_ctx, SHA256_DIGEST_SIZE>(nettle_sha256, bytes);
    return {call.keepText({hash.data(), hash.size()})};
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
}

}

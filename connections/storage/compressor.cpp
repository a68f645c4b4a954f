#include "connections/storage/compressor.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <zstd.h>

#include <utility>

namespace rowflow {
namespace {

constexpr size_t pieceBytes = 1 << 20;

class GzipCompressor : public Compressor {
public:
    GzipCompressor(unsigned threads, Receiver receiver)
        : receiver_(std::move(receiver)), deflater_(threads, receiver_) {
        // No name and no time, so that the same rows give the same file.
        receiver_({"\x1F\x8B\x08\0\0\0\0\0\0\x03", 10});
    }

    void write(std::string_view bytes) override { deflater_.write(bytes); }

    void finish() override {
        deflater_.finish();
        receiver_(littleEndian(deflater_.sum().checksum, 4) + littleEndian(deflater_.sum().size, 4));
    }

private:
    Receiver receiver_;
    Deflater deflater_;
};

class ZstdCompressor : public Compressor {
public:
    ZstdCompressor(unsigned threads, Receiver receiver) : receiver_(std::move(receiver)) {
        checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
        checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, static_cast<int>(threads)));
        // The default jobs of 8 MB would hold several times as much memory as the rest of a run.
        checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_jobSize, 2 * pieceBytes));
    }

    void write(std::string_view bytes) override {
        for (ZSTD_inBuffer in{bytes.data(), bytes.size(), 0}; in.pos < in.size;)
            step(in, ZSTD_e_continue);
    }

    void finish() override {
        for (ZSTD_inBuffer nothing{}; step(nothing, ZSTD_e_end) > 0;) {
        }
    }

private:
    static size_t checked(size_t status) {
        if (ZSTD_isError(status) != 0)
            throw RunError("cannot compress with zstd: {}.", ZSTD_getErrorName(status));
        return status;
    }

    size_t step(ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
        ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
        const size_t left = checked(ZSTD_compressStream2(context_.get(), &out, &in, directive));
        if (out.pos > 0)
            receiver_({buffer_.data(), out.pos});
        return left;
    }

    Receiver receiver_;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0');
};

}

std::unique_ptr<Compressor> makeCompressor(Compression compression, unsigned threads,
                                           Compressor::Receiver receiver) {
    if (compression == Compression::Gzip)
        return std::make_unique<GzipCompressor>(threads, std::move(receiver));
    if (compression == Compression::Zstd)
        return std::make_unique<ZstdCompressor>(threads, std::move(receiver));
    return nullptr;
}

void ContentSum::append(const ContentSum& following) {
    checksum = crc32_combine(checksum, following.checksum, static_cast<z_off_t>(following.size));
    size += following.size;
}

DeflatedPiece::DeflatedPiece(std::string_view content)
    : bytes(content.size() + content.size() / 64 + 512, '\0') {
    auto* const input = reinterpret_cast<uint8_t*>(const_cast<char*>(content.data()));
    sum = {crc32_gzip_refl(0, input, content.size()), content.size()};
    std::vector<uint8_t> workspace(ISAL_DEF_LVL3_DEFAULT);
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    // At levels 1 and 2, the bytes that ISA-L 2.30 gives depend on the stream's address.
    stream->level = 3;
    stream->level_buf = workspace.data();
    stream->level_buf_size = static_cast<uint32_t>(workspace.size());
    stream->flush = FULL_FLUSH;
    stream->next_in = input;
    stream->avail_in = static_cast<uint32_t>(content.size());
    stream->next_out = reinterpret_cast<uint8_t*>(bytes.data());
    stream->avail_out = static_cast<uint32_t>(bytes.size());
    if (isal_deflate_stateless(stream.get()) != COMP_OK)
        throw std::logic_error("deflate needed more room than it may");
    bytes.resize(stream->total_out);
}

void Deflater::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const std::string_view part = bytes.substr(0, pieceBytes - waiting_.size());
        waiting_.reserve(pieceBytes);
        waiting_ += part;
        bytes.remove_prefix(part.size());
        if (waiting_.size() == pieceBytes)
            startPiece();
    }
}

void Deflater::finish() {
    if (!waiting_.empty())
        startPiece();
    passOnUntil(0);
    receiver_(lastDeflateBlock);
}

void Deflater::startPiece() {
    passOnUntil(threads_);
    pieces_.push_back(std::async(threads_ > 1 ? std::launch::async : std::launch::deferred,
                                 [content = std::exchange(waiting_, {})] { return DeflatedPiece(content); }));
}

void Deflater::passOnUntil(size_t underWay) {
    for (; pieces_.size() > underWay; pieces_.pop_front()) {
        const DeflatedPiece piece = pieces_.front().get();
        sum_.append(piece.sum);
        receiver_(piece.bytes);
    }
}

std::string littleEndian(uint64_t number, size_t size) {
    std::string bytes;
    for (; bytes.size() < size; number >>= 8)
        bytes += static_cast<char>(number & 0xFF);
    return bytes;
}

}

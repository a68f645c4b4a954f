#pragma once

#include "connections/storage/compression.h"

#include <deque>
#include <future>

namespace rowflow {

/// Compresses a stream on several threads. The bytes that come out depend only on those that went in.
class Compressor {
public:
    /// Takes the compressed bytes in order, on the thread that writes.
    using Receiver = std::function<void(std::string_view)>;

    virtual ~Compressor() = default;
    virtual void write(std::string_view bytes) = 0;
    virtual void finish() = 0;
};

/// One gzip member or one zstd frame, since some programs read only the first. Null for no compression.
std::unique_ptr<Compressor> makeCompressor(Compression compression, unsigned threads,
                                           Compressor::Receiver receiver);

/// The checksum and size of some content, which gzip and zip both record.
struct ContentSum {
    uint32_t checksum = 0;
    uint64_t size = 0;

    void append(const ContentSum& following);
};

/// Deflate blocks that end at a byte's end and refer to nothing before them, so that any may follow another.
struct DeflatedPiece {
    explicit DeflatedPiece(std::string_view content);

    std::string bytes;
    ContentSum sum;
};

/// The empty block that ends a deflate stream.
inline constexpr std::string_view lastDeflateBlock{"\x03\x00", 2};

/// Gives a bare deflate stream, with its last block.
class Deflater : public Compressor {
public:
    Deflater(unsigned threads, Receiver receiver) : threads_(threads), receiver_(std::move(receiver)) {}

    void write(std::string_view bytes) override;
    void finish() override;
    /// Complete after `finish`.
    const ContentSum& sum() const { return sum_; }

private:
    void startPiece();
    void passOnUntil(size_t underWay);

    unsigned threads_;
    Receiver receiver_;
    std::string waiting_;
    std::deque<std::future<DeflatedPiece>> pieces_;
    ContentSum sum_;
};

/// The lowest `size` bytes of the number, lowest first, as gzip and zip have them.
std::string littleEndian(uint64_t number, size_t size);

}

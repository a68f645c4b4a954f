#include "connections/http/module/reply_parser.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <charconv>

namespace rowflow {
namespace {

constexpr size_t mostLineBytes = 1 << 20;

Breakdown notHttp() {
    return {"gave a reply that is not valid HTTP", "Check the address, and whether it needs https://.",
            false};
}

Breakdown tooLarge(size_t mostBytes) {
    return {fmt::format("sent a reply of more than {} MB", mostBytes >> 20),
            "Ask for less at a time, or raise \"maxReplyMb\".", false};
}

size_t numberIn(std::string_view text, int base) {
    text = trimAscii(text);
    size_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    if (error != std::errc() || end != text.end())
        throw notHttp();
    return number;
}

/// Only the end of the stream shows that nothing is missing, where no length was promised.
std::string inflated(std::string_view packed, bool mayLackHeader, size_t mostBytes) {
    constexpr int gzipOrZlib = MAX_WBITS + 32;
    const auto* bytes = reinterpret_cast<const Bytef*>(packed.data());
    const bool hasHeader =
        !mayLackHeader || packed.starts_with("\x1f\x8b") ||
        (packed.size() > 1 && (bytes[0] & 15) == Z_DEFLATED && (bytes[0] * 256 + bytes[1]) % 31 == 0);
    z_stream stream{.next_in = bytes, .avail_in = static_cast<uInt>(packed.size())};
    if (inflateInit2(&stream, hasHeader ? gzipOrZlib : -MAX_WBITS) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
    std::string text;
    std::array<char, 64 << 10> piece;
    while (true) {
        stream.next_out = reinterpret_cast<Bytef*>(piece.data());
        stream.avail_out = piece.size();
        const int status = inflate(&stream, Z_NO_FLUSH);
        text.append(piece.data(), piece.size() - stream.avail_out);
        if (text.size() > mostBytes)
            throw tooLarge(mostBytes);
        if (status == Z_BUF_ERROR)
            throw Breakdown::cutShort();
        if (status != Z_OK && status != Z_STREAM_END)
            throw Breakdown{"sent a packed reply that is damaged"};
        if (status == Z_STREAM_END) {
            // Another gzip member may follow.
            if (stream.avail_in == 0 || *stream.next_in != 0x1f)
                return text;
            inflateReset(&stream);
        }
    }
}

}

void ReplyParser::add(std::string_view bytes) {
    hasBegun_ = hasBegun_ || !bytes.empty();
    while (!bytes.empty() && state_ != State::Whole) {
        if (state_ == State::Body || state_ == State::Chunk || state_ == State::ToClose) {
            const size_t size = std::min(bytes.size(), bytesLeft_);
            if (reply_.body.size() + size > mostBytes_)
                throw tooLarge(mostBytes_);
            reply_.body.append(bytes.substr(0, size));
            bytes.remove_prefix(size);
            bytesLeft_ -= size;
            lineBytes_ = 0;
            if (bytesLeft_ == 0)
                state_ = state_ == State::Chunk ? State::ChunkEnd : State::Whole;
            continue;
        }
        const size_t size = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
        line_.append(bytes.substr(0, size));
        bytes.remove_prefix(size);
        lineBytes_ += size;
        if (lineBytes_ > mostLineBytes)
            throw notHttp();
        if (line_.ends_with('\n')) {
            readLine(line_);
            line_.clear();
        }
    }
    // What follows would pass for the reply to the next request.
    if (!bytes.empty())
        keepsConnection_ = false;
}

void ReplyParser::readLine(std::string_view line) {
    const bool isEmpty = trimAscii(line).empty();
    switch (state_) {
    case State::Status:
        if (!isEmpty)
            readStatus(trimAscii(line));
        break;
    case State::Header:
        if (isEmpty)
            startBody();
        else
            readHeader(line);
        break;
    case State::ChunkSize:
        bytesLeft_ = numberIn(line.substr(0, line.find(';')), 16);
        state_ = bytesLeft_ == 0 ? State::Trailer : State::Chunk;
        break;
    case State::ChunkEnd:
        if (!isEmpty)
            throw notHttp();
        state_ = State::ChunkSize;
        break;
    default:
        if (isEmpty)
            state_ = State::Whole;
    }
}

void ReplyParser::readStatus(std::string_view line) {
    if (!line.starts_with("HTTP/1.") || line.size() < 12)
        throw notHttp();
    reply_ = {static_cast<int>(numberIn(line.substr(8, 5), 10))};
    keepsConnection_ = line[7] != '0';
    state_ = State::Header;
}

void ReplyParser::readHeader(std::string_view line) {
    HttpHeaders& headers = reply_.headers;
    if (isAsciiSpace(line.front()) && !headers.empty()) {
        headers.back().second.append(" ").append(trimAscii(line));
        return;
    }
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos)
        return;
    std::string name = lowerAscii(trimAscii(line.substr(0, colon)));
    const std::string_view value = trimAscii(line.substr(colon + 1));
    const auto known = std::ranges::find(headers, name, &HttpHeaders::value_type::first);
    if (known == headers.end())
        headers.emplace_back(std::move(name), value);
    else if (known->second != value)
        known->second.append(", ").append(value);
}

void ReplyParser::startBody() {
    // A reply such as 103 only precedes the real one.
    if (reply_.status < 200) {
        state_ = State::Status;
        return;
    }
    const std::string connection = lowerAscii(reply_.header("connection"));
    keepsConnection_ = connection.find("close") == std::string::npos &&
                       (keepsConnection_ || connection.find("keep-alive") != std::string::npos);
    const std::string_view length = reply_.header("content-length");
    if (reply_.status == 204 || reply_.status == 304) {
        keepsConnection_ = keepsConnection_ && (length.empty() || length == "0") &&
                           reply_.header("transfer-encoding").empty();
        state_ = State::Whole;
    } else if (lowerAscii(reply_.header("transfer-encoding")).ends_with("chunked")) {
        state_ = State::ChunkSize;
    } else if (!length.empty()) {
        bytesLeft_ = numberIn(length, 10);
        state_ = bytesLeft_ == 0 ? State::Whole : State::Body;
    } else {
        keepsConnection_ = false;
        bytesLeft_ = SIZE_MAX;
        state_ = State::ToClose;
    }
}

HttpReply ReplyParser::take() {
    if (state_ != State::Whole && state_ != State::ToClose)
        throw Breakdown::cutShort();
    const std::string packing = lowerAscii(reply_.header("content-encoding"));
    const bool isEmpty = reply_.body.empty() && state_ == State::Whole;
    if (!isEmpty && (packing == "gzip" || packing == "x-gzip" || packing == "deflate"))
        reply_.body = inflated(reply_.body, packing == "deflate", mostBytes_);
    else if (packing == "br" || packing == "zstd")
        throw Breakdown{"packed its reply with " + packing, "Remove Accept-Encoding from \"headers\".",
                        false};
    return std::move(reply_);
}

}

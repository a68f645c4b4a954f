#pragma once

#include "connections/http/module/http_message.h"

namespace rowflow {

/// Reads one HTTP/1.1 reply from its bytes as they come. Its methods throw Breakdown.
class ReplyParser {
public:
    /// `mostBytes` bounds the body, both as it is sent and unpacked.
    explicit ReplyParser(size_t mostBytes) : mostBytes_(mostBytes) {}

    void add(std::string_view bytes);

    bool hasBegun() const { return hasBegun_; }
    bool isWhole() const { return state_ == State::Whole; }
    /// Whether the connection can carry another request after the whole reply.
    bool keepsConnection() const { return keepsConnection_; }

    /// Once it is whole, or the connection has ended.
    HttpReply take();

private:
    enum class State : uint8_t { Status, Header, Body, ToClose, ChunkSize, Chunk, ChunkEnd, Trailer, Whole };

    void readLine(std::string_view line);
    void readStatus(std::string_view line);
    void readHeader(std::string_view line);
    void startBody();

    size_t mostBytes_;
    State state_ = State::Status;
    HttpReply reply_;
    std::string line_;
    /// Since the last byte of the body.
    size_t lineBytes_ = 0;
    /// Of the body, or of its chunk.
    size_t bytesLeft_ = 0;
    bool hasBegun_ = false;
    bool keepsConnection_ = false;
};

}

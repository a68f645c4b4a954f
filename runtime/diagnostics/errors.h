#pragma once

#include "runtime/diagnostics/message.h"

#include <memory>
#include <stdexcept>

namespace rowflow {

/// A failure that the user can mend. Its message says what is wrong, where, and what to do.
class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : Error(Message::of(format, std::forward<Args>(args)...)) {}

    // A template, so that a literal is always taken as a format.
    template <std::same_as<Message> Data>
    explicit Error(Data message)
        : std::runtime_error(message.whole()), message_(std::make_shared<Message>(std::move(message))) {}

    const Message& message() const { return *message_; }

private:
    std::shared_ptr<const Message> message_;
};

/// That of an Error, or else a plain sentence.
inline Message messageOf(const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error ? error->message() : failure.what();
}

/// The flow itself is wrong: a bad setting, an unknown column, a cycle.
class FlowError : public Error {
public:
    using Error::Error;
};

/// The flow is sound but the world is not: a missing file, a full disk, a locked database.
class RunError : public Error {
public:
    using Error::Error;
};

/// A database or service did not answer, even after any retries. A Lookup's `onBackendError` applies.
class BackendError : public RunError {
public:
    using RunError::RunError;
};

/// A commit was asked for and no answer came, so it may or may not have happened.
class UnknownOutcome : public RunError {
public:
    using RunError::RunError;
};

}

#pragma once

#include "runtime/flow/references.h"
#include "runtime/os/pipe.h"
#include "runtime/run/run_context.h"

#include <sys/types.h>

#include <chrono>
#include <deque>

namespace rowflow {

/// The running program of a process plugin. It, and all that it starts, ends with this object or this
/// process. One thread at a time may use it.
class ChildProgram {
public:
    struct Launch {
        std::vector<std::string> command;
        std::filesystem::path folder;
        /// The first line that it is sent.
        std::string greeting;
        /// How long it may go without a sign of work.
        std::chrono::milliseconds patience;
        /// To keep secrets out of its messages.
        std::shared_ptr<const References> references;
    };

    /// Throws RunError. `launch` outlives this.
    explicit ChildProgram(const Launch& launch);
    ChildProgram(const ChildProgram&) = delete;
    ChildProgram& operator=(const ChildProgram&) = delete;
    ~ChildProgram();

    // Both throw a RunError with the program's last messages if it crashes or hangs.

    /// Sends a line, and gives the answer.
    std::string ask(std::string_view request, const RunContext& run);
    /// Sends a last line, and waits for the program to exit. Without `run`, nothing interrupts the wait.
    void finish(std::string_view farewell, const RunContext* run);

    /// The end of what it wrote besides its answers.
    std::string lastMessages() const;

private:
    void waitUntil(const std::function<bool()>& isDone, const RunContext* run);
    bool transfer(int waitMs);
    bool sendSome();
    std::string_view readSome(Descriptor& from);
    bool takeOutput(std::string_view bytes);
    void takeMessages(std::string_view bytes);
    void noticeExit();
    void refuseUnaskedAnswer();
    void killAll();
    std::string ending() const;
    [[noreturn]] void fail(const std::string& what, std::string_view advice = {});

    const Launch& launch_;
    Pipe lifeline_;
    Pipe input_;
    Pipe output_;
    Pipe errors_;
    /// Also the number of the process group; 0 once that is gone.
    pid_t guard_ = 0;
    pid_t program_ = 0;
    /// As `waitpid` gives it.
    std::optional<int> status_;

    std::string unsent_;
    size_t sent_ = 0;
    bool isLastInput_ = false;
    std::vector<char> buffer_;
    std::optional<std::string> partialAnswer_;
    std::deque<std::string> answers_;
    std::string messages_;
    bool messagesAreCut_ = false;
};

}

#include "plugins/process/child_program.h"

#include "connections/child_environment.h"
#include "connections/installation.h"
#include "runtime/os/process.h"

#include <QRegularExpression>

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

namespace rowflow {
namespace {

/// An answer starts with this byte, so that a stray print cannot be taken for one.
constexpr char answerMark = '\x1e';
constexpr size_t mostAnswerMegabytes = 1024;
constexpr size_t mostMessageBytes = 64 << 10;
constexpr int pipeBytes = 1 << 20;

std::vector<std::string> programEnvironment() {
    QProcessEnvironment environment = environmentWithoutSecrets();
    QStringList modules = environment.value("PYTHONPATH").split(':', Qt::SkipEmptyParts);
    modules.prepend(QString::fromStdString(installationFolder() / "share/rowflow/python"));
    environment.insert("PYTHONPATH", modules.join(':'));
    // What was printed before a crash is then among the messages, and nothing is left in the installation.
    environment.insert("PYTHONUNBUFFERED", "1");
    environment.insert("PYTHONDONTWRITEBYTECODE", "1");
    std::vector<std::string> variables;
    for (const QString& variable : environment.toStringList())
        variables.push_back(variable.toStdString());
    return variables;
}

int awaitProcess(pid_t process) {
    int status = 0;
    while (::waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

Pipe pipeToProgram() {
    std::optional<Pipe> pipe = makePipe();
    if (!pipe)
        throw RunError("cannot make a pipe to its program: {}.", std::generic_category().message(errno));
    return std::move(*pipe);
}

}

ChildProgram::ChildProgram(const Launch& launch)
    : launch_(launch), lifeline_(pipeToProgram()), input_(pipeToProgram()), output_(pipeToProgram()),
      errors_(pipeToProgram()), unsent_(launch.greeting + '\n'), buffer_(pipeBytes) {
    // The guard waits for a pipe that only this process holds open, and then ends the group. That works
    // even when this process is killed, and also reaches what the program has started.
    const int lifeline = lifeline_.reader.number();
    guard_ = spawnInGroup({"/bin/sh", "-c", "trap '' TERM; read -r line; kill -s KILL 0"}, {}, "/", 0,
                          {lifeline, lifeline, lifeline});
    try {
        program_ = spawnInGroup(launch.command, programEnvironment(), launch.folder, guard_,
                                {input_.reader.number(), output_.writer.number(), errors_.writer.number()});
    } catch (...) {
        killAll();
        throw;
    }
    // The reading end of its input stays open here too, so that no write can raise SIGPIPE.
    output_.writer = Descriptor();
    errors_.writer = Descriptor();
    for (const int end : {input_.writer.number(), output_.reader.number(), errors_.reader.number()})
        ::fcntl(end, F_SETFL, O_NONBLOCK);
    for (const int end : {input_.writer.number(), output_.reader.number()})
        resizePipe(end, pipeBytes / 4);
}

ChildProgram::~ChildProgram() {
    killAll();
}

void ChildProgram::killAll() {
    if (guard_ == 0)
        return;
    ::kill(-guard_, SIGKILL);
    awaitProcess(std::exchange(guard_, 0));
    if (program_ != 0 && !status_) {
        // It may have left the group.
        ::kill(program_, SIGKILL);
        status_ = awaitProcess(program_);
    }
}

std::string ChildProgram::ask(std::string_view request, const RunContext& run) {
    refuseUnaskedAnswer();
    unsent_.append(request).push_back('\n');
    waitUntil([this] { return !answers_.empty(); }, &run);
    std::string answer = std::move(answers_.front());
    answers_.pop_front();
    return answer;
}

void ChildProgram::finish(std::string_view farewell, const RunContext* run) {
    refuseUnaskedAnswer();
    unsent_.append(farewell).push_back('\n');
    isLastInput_ = true;
    waitUntil([this] { return status_.has_value(); }, run);
    if (status_ != 0)
        fail(ending() + " after its last row");
    refuseUnaskedAnswer();
}

void ChildProgram::refuseUnaskedAnswer() {
    if (!answers_.empty())
        fail("gave more answers than it was asked for");
}

void ChildProgram::waitUntil(const std::function<bool()>& isDone, const RunContext* run) {
    using Steady = std::chrono::steady_clock;
    Steady::time_point lastSign = Steady::now();
    const auto step = [this] {
        // Once its pipes are closed nothing would end the wait, and its exit is near.
        const bool worked = transfer(output_.reader.number() < 0 && errors_.reader.number() < 0 ? 1 : 50);
        noticeExit();
        return worked;
    };
    while (!isDone()) {
        if (status_)
            fail(ending() + " before it answered",
                 *status_ == 0 ? " It must keep reading its input; in Python, end it with rowflow.serve()."
                               : "");
        if (run)
            run->throwIfStopping();
        if (step()) {
            lastSign = Steady::now();
        } else if (!status_ && Steady::now() - lastSign > launch_.patience) {
            // On this signal, a program may still say where it is stuck.
            ::kill(-guard_, SIGTERM);
            const Steady::time_point limit = Steady::now() + std::chrono::milliseconds(300);
            while (!status_ && Steady::now() < limit)
                step();
            fail(fmt::format("made no progress for {} ms, and was stopped", launch_.patience.count()),
                 " If it needs longer, raise \"timeoutMs\".");
        }
    }
}

/// Gives whether the program has shown that it works. Mere messages do not count.
bool ChildProgram::transfer(int waitMs) {
    std::array<pollfd, 3> ends{{{unsent_.empty() ? -1 : input_.writer.number(), POLLOUT},
                                {errors_.reader.number(), POLLIN},
                                {output_.reader.number(), POLLIN}}};
    if (::poll(ends.data(), ends.size(), waitMs) <= 0)
        return false;
    const bool wrote = ends[0].revents != 0 && sendSome();
    const bool answered = ends[2].revents != 0 && takeOutput(readSome(output_.reader));
    if (ends[1].revents != 0)
        takeMessages(readSome(errors_.reader));
    return wrote || answered;
}

bool ChildProgram::sendSome() {
    const ssize_t count = ::write(input_.writer.number(), unsent_.data() + sent_, unsent_.size() - sent_);
    sent_ += std::max<ssize_t>(count, 0);
    if (sent_ == unsent_.size()) {
        unsent_.clear();
        sent_ = 0;
        if (isLastInput_)
            input_.writer = Descriptor();
    }
    return count > 0;
}

/// The buffer is as large as a pipe can be, so one read takes all that is there.
std::string_view ChildProgram::readSome(Descriptor& from) {
    const ssize_t count = ::read(from.number(), buffer_.data(), buffer_.size());
    if (count == 0)
        from = Descriptor();
    return {buffer_.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

bool ChildProgram::takeOutput(std::string_view bytes) {
    bool answered = false;
    while (!bytes.empty()) {
        const size_t end = bytes.find(partialAnswer_ ? '\n' : answerMark);
        const std::string_view part = bytes.substr(0, end);
        const bool isWhole = end != std::string_view::npos;
        bytes.remove_prefix(part.size() + (isWhole ? 1 : 0));
        if (!partialAnswer_) {
            takeMessages(part);
            if (isWhole)
                partialAnswer_.emplace();
            continue;
        }
        answered = true;
        if (partialAnswer_->append(part).size() > mostAnswerMegabytes << 20)
            fail(fmt::format("gave an answer of more than {} MB", mostAnswerMegabytes),
                 " Give it fewer rows at once with --batch-rows.");
        // An empty answer only says that the work goes on.
        if (isWhole && !partialAnswer_->empty())
            answers_.push_back(std::move(*partialAnswer_));
        if (isWhole)
            partialAnswer_.reset();
    }
    return answered;
}

void ChildProgram::takeMessages(std::string_view bytes) {
    if (messages_.append(bytes).size() > 2 * mostMessageBytes) {
        messages_.erase(0, messages_.size() - mostMessageBytes);
        messagesAreCut_ = true;
    }
}

void ChildProgram::noticeExit() {
    int status = 0;
    if (status_ || ::waitpid(program_, &status, WNOHANG) == 0)
        return;
    status_ = status;
    killAll();
    transfer(0);
}

std::string ChildProgram::ending() const {
    const int status = status_.value_or(0);
    if (WIFSIGNALED(status))
        return fmt::format("was ended by signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
    return fmt::format("exited with status {}", WEXITSTATUS(status));
}

void ChildProgram::fail(const std::string& what, std::string_view advice) {
    killAll();
    const std::string messages = lastMessages();
    throw RunError("its program {}.{} {}{}", what, advice,
                   messages.empty() ? "It printed nothing." : "Its last messages:\n", messages);
}

std::string ChildProgram::lastMessages() const {
    constexpr qsizetype mostLines = 20;
    constexpr qsizetype mostCharacters = 4000;
    static const QRegularExpression control("[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f]");
    // Secrets are blotted out first, since they would not be recognised once they are cut.
    const QString text =
        QString::fromStdString(launch_.references->redact(messages_)).remove(control).trimmed();
    const QStringList lines = text.right(mostCharacters).split('\n');
    const QString last = lines.mid(std::max<qsizetype>(lines.size() - mostLines, 0)).join('\n');
    return (messagesAreCut_ || last.size() < text.size() ? "…\n" : "") + last.toStdString();
}

}

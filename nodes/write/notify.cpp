#include "connections/child_environment.h"
#include "connections/http/http_settings.h"
#include "connections/http/http_type.h"
#include "expressions/expression_setting.h"
#include "nodes/table_settings.h"

#include <QProcess>
#include <QStandardPaths>

namespace rowflow {
namespace {

/// Delivers one message, or throws BackendError.
using Channel = std::function<void(std::string_view message, const RunContext& run)>;

/// One line for each message, with nothing in it that a terminal would obey.
void writeToLog(std::string_view message, const RunContext&) {
    QString line;
    for (const QChar character : QString::fromUtf8(message)) {
        if (character.category() != QChar::Other_Control)
            line += character;
        else
            line += character == '\n' ? "\\n" : QString::asprintf("\\x%02x", character.unicode());
    }
    if (std::fputs((line + '\n').toUtf8().constData(), stderr) < 0)
        throw BackendError(
            "standard error did not take the message. Check where it goes, or choose another \"channel\".");
}

void showOnDesktop(std::string_view message, const References& references) {
    constexpr int patienceMs = 10'000;
    const QString program = QStandardPaths::findExecutable("notify-send");
    if (program.isEmpty())
        throw BackendError("the desktop channel needs the program notify-send. Install libnotify-bin.");
    // The program reads backslash escapes, and the desktop reads markup.
    const QString body =
        QString::fromUtf8(message).toHtmlEscaped().replace('\\', "\\\\").replace(QChar(0), ' ');
    QProcess process;
    process.setProcessEnvironment(environmentWithoutSecrets(references));
    process.start(program, {"--app-name=Rowflow", "--", "Rowflow", body});
    if (!process.waitForFinished(patienceMs) || process.exitStatus() != QProcess::NormalExit ||
        process.exitCode() != 0) {
        process.kill();
        process.waitForFinished();
        throw BackendError(
            "the desktop did not take the message. Without a desktop session, choose another \"channel\".");
    }
}

class Notifier : public Operator {
public:
    Notifier(ExpressionPtr message, Channel channel, const References& references, bool keepsErrors,
             const RunContext& run)
        : message_(std::move(message)), channel_(std::move(channel)), references_(references),
          keepsErrors_(keepsErrors), run_(run) {}

    void process(size_t, const Batch& rows, Output& output) override {
        RowErrors errors;
        const ColumnPtr messages = message_->evaluate(rows, errors);
        for (size_t row = 0; row < rows.rows; ++row) {
            run_.throwIfStopping();
            if (!errors.has(row))
                send(*messages, row, errors);
            // An error that fails the run is the end, since what is sent cannot be taken back.
            if (errors.has(row) && !keepsErrors_)
                break;
        }
        output.fail(rows, errors);
    }

private:
    void send(const Column& messages, size_t row, RowErrors& errors) const {
        if (messages.isNull(row))
            return errors.add(row, "the message is NULL. Use CONCAT or COALESCE in \"message\".");
        try {
            channel_(references_.redact(std::string(messages.texts()[row])), run_);
        } catch (const BackendError& error) {
            errors.add(row, error.what(), ErrorCode::Backend);
        }
    }

    ExpressionPtr message_;
    Channel channel_;
    const References& references_;
    bool keepsErrors_;
    const RunContext& run_;
};

BoundNode bindNotify(BindContext& node) {
    const ExpressionPtr message =
        compileSetting(node, "message", node["message"].text(), node.input(), Type::Text);
    const std::string& name = node["channel"].text();
    const Channel desktop = [references = &node.references()](std::string_view text, const RunContext&) {
        showOnDesktop(text, *references);
    };
    const Channel channel = name == "webhook"
                                ? resolveHttpApi(node, "connectionId")->openWebhook(node.settings())
                            : name == "log" ? Channel(writeToLog)
                                            : desktop;
    node.explain("sends a message for each row to the " + name);
    return {.start =
                [message, channel, references = &node.references(),
                 keepsErrors = node.isWired("error")](RunContext& run) {
                    return std::make_unique<Notifier>(message, channel, *references, keepsErrors, run);
                },
            .sequential = true,
            .streams = true,
            .takesLateKeys = true};
}

}

NodeType notifyNode() {
    const Setting::Condition forWebhook{"channel", {"webhook"}};
    Setting connection = connectionSetting("connectionId", "The `http` connection to post to.");
    connection.onlyWhen = forWebhook;
    Setting safeToRepeat = safeToRepeatSetting();
    safeToRepeat.onlyWhen = forWebhook;
    return {
        .type = "notify",
        .title = "Notify",
        .category = "Write",
        .summary = "Sends a message for each row, in order. A failed run cannot take it back.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to announce, such as another node's `notify`."}},
        .settings =
            {{.key = "channel",
              .kind = SettingKind::Choice,
              .label = "Channel",
              .help =
                  "`log` writes to standard error, `webhook` posts JSON, and `desktop` shows a notification.",
              .defaultValue = "log",
              .choices = {"log", "webhook", "desktop"},
              .choiceLabels = {"Log", "Webhook", "Desktop"}},
             {.key = "message",
              .kind = SettingKind::Expression,
              .label = "Message",
              .help = "Such as `node || ': ' || message`.",
              .defaultValue = "message"},
             connection,
             {.key = "path", .label = "Path", .help = "Added to the base URL.", .onlyWhen = forWebhook},
             {.key = "body",
              .label = "Body",
              .help = "The JSON to post, in which `{{message}}` is the message.",
              .defaultValue = "{\"text\": {{message}}}",
              .advanced = true,
              .onlyWhen = forWebhook},
             safeToRepeat},
        .bind = bindNotify,
        .keywords = {"alert", "webhook", "log", "message"}};
}

}

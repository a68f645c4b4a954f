#include "app/flowrun/commands.h"
#include "app/serve/serve_options.h"
#include "connections/back_end_module.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QString>

#include <algorithm>

namespace rowflow {
namespace {

constexpr const char* tokenVariable = "ROWFLOW_SERVE_TOKEN";

/// Never from an argument, which every user of the machine can see.
std::string tokenOf(const CommandLine& line) {
    constexpr size_t leastSize = 16;
    const char* variable = std::getenv(tokenVariable);
    if (!variable && !line.has("token-file"))
        return {};
    std::string token(
        trimAscii(line.has("token-file") ? readJsonText(line.valueOf("token-file")) : variable));
    if (token.size() < leastSize || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }))
        throw UsageError(
            "The token in {} must have at least {} ASCII characters and no space. Make one with: "
            "openssl rand -hex 24",
            line.has("token-file") ? line.valueOf("token-file") : tokenVariable, leastSize);
    return token;
}

uint16_t portOf(const CommandLine& line) {
    if (!line.has("port"))
        throw UsageError("Say where to listen. Write: flowrun serve --port N");
    bool isPort = false;
    const uint16_t port = QString::fromStdString(line.valueOf("port")).toUShort(&isPort);
    if (!isPort)
        throw UsageError("--port takes a whole number from 0 to 65535, not {}.",
                         inQuotes(line.valueOf("port")));
    return port;
}

int serve(const CommandLine& line, const Registry& registry) {
    line.expectArguments(0, 0, "serve --port N");
    if (line.has("tls-cert") != line.has("tls-key"))
        throw UsageError("Give both --tls-cert and --tls-key, or neither.");
    ServeOptions options{.environment = line.environment(),
                         .host = line.valueOf("host"),
                         .port = portOf(line),
                         .token = tokenOf(line),
                         .certificateFile = line.valueOf("tls-cert"),
                         .keyFile = line.valueOf("tls-key"),
                         .allowsSql = line.has("allow-sql"),
                         .quiet = line.quiet};
    options.environment.hasStandardStreams = false;
    reinterpret_cast<ServeFunction>(functionOfModule("serve", "rowflowServe"))(options, registry);
    return RunFailed;
}

}

Command serveCommand() {
    return {"serve",
            {{"serve --port N", "Keep named lookups for many flows, behind Apache Druid's lookup API."}},
            serve,
            {{{"port"}, "For serve: the port to listen on. 0 takes a free one.", "N"},
             {{"host"}, "For serve: the address to listen on. Default: loopback, or all with a token.", "IP"},
             {{"token-file"}, "For serve: the token that requests need. Or set ROWFLOW_SERVE_TOKEN.", "FILE"},
             {{"tls-cert"}, "For serve: speak HTTPS with this PEM certificate.", "FILE"},
             {{"tls-key"}, "For serve: the certificate's private key.", "FILE"},
             {{"allow-sql"}, "For serve: let posted lookups send their own SQL to the databases."}}};
}

}

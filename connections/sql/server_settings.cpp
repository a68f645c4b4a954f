#include "connections/sql/server_settings.h"

namespace rowflow {

Settings sessionSettings() {
    return {
        {.key = "connectTimeoutMs",
         .kind = SettingKind::Integer,
         .label = "Connect timeout (ms)",
         .help = "How long to wait for the server to accept a connection, rounded up to seconds.",
         .defaultValue = 10'000,
         .advanced = true,
         .minimum = 1,
         .maximum = 3'600'000},
        {.key = "retries",
         .kind = SettingKind::Integer,
         .label = "Retries",
         .help =
             "How often to reopen a lost connection: at once, and then after 0.25, 0.5, 1, 2 and 4 seconds.",
         .defaultValue = 6,
         .advanced = true,
         .minimum = 0},
        {.key = "maxConnections",
         .kind = SettingKind::Integer,
         .label = "Most connections",
         .help = "The most queries for keys that are under way at once.",
         .defaultValue = 8,
         .advanced = true,
         .minimum = 1}};
}

Settings serverSettings(std::string_view scheme, int usualPort) {
    const auto file = [](std::string key, std::string label, std::string help) {
        return Setting{.key = std::move(key),
                       .kind = SettingKind::InputFile,
                       .label = std::move(label),
                       .help = std::move(help),
                       .advanced = true};
    };
    return Settings{
               {.key = "host",
                .label = "Host",
                .help = "The server's name or address, or a path for a Unix socket. By default `localhost`."},
               {.key = "port",
                .kind = SettingKind::Integer,
                .label = "Port",
                .help = fmt::format("By default {}.", usualPort),
                .minimum = 1,
                .maximum = 65535},
               {.key = "database", .label = "Database", .help = "The database on the server."},
               {.key = "user", .label = "User", .help = "Whom to log in as."},
               {.key = "password",
                .kind = SettingKind::Secret,
                .label = "Password",
                .help = "Best given as `${secret:NAME}`."},
               {.key = "url",
                .kind = SettingKind::Secret,
                .label = "URL",
                .help = fmt::format(
                    "`{}://user:password@host:port/database`, for the settings that are not given.", scheme),
                .advanced = true},
               {.key = "tls",
                .kind = SettingKind::Choice,
                .label = "TLS",
                .help =
                    "`verify` encrypts and checks the server's certificate and name, `authority` checks only "
                    "that `tlsCaFile` signed it, `encrypt` checks "
                    "nothing, and `off` does not encrypt. `auto` is `verify`, except on loopback or a Unix "
                    "socket.",
                .defaultValue = "auto",
                .choices = {"auto", "verify", "authority", "encrypt", "off"},
                .choiceLabels = {"Automatic", "Verify the server", "Verify the authority", "Only encrypt",
                                 "Off"}},
               file("tlsCaFile", "CA certificates",
                    "The authorities that may sign the server's certificate, in place of the system's."),
               file("tlsCertificateFile", "Client certificate", "For a server that asks for one, as PEM."),
               file("tlsKeyFile", "Client key", "The client certificate's private key, as PEM.")} +
           sessionSettings();
}

int connectSeconds(const Json& settings) {
    return static_cast<int>((settings["connectTimeoutMs"].toInt() + 999) / 1000);
}

}

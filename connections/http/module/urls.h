#pragma once

#include <QUrl>

#include <string>

namespace rowflow {

/// The address in a setting. Throws SettingError, which does not repeat it.
QUrl webAddress(const std::string& text, const std::string& setting);

/// Scheme, host and port: the only part of an address that a message may show.
std::string originOf(const QUrl& url);
bool isLoopback(const QUrl& url);

/// Encodes all but letters, digits, `-._~` and the characters in `kept`.
std::string percentEncoded(std::string_view text, const char* kept = "");
/// Encodes only what no URL can hold, and `#`. What is encoded already stays as it is.
std::string looselyEncoded(std::string_view text);
QUrl urlFromEncoded(std::string_view text);

/// The address with this query parameter in place of any of the same name.
QUrl withParameter(const QUrl& url, std::string_view name, std::string_view value);

}

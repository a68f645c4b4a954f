#pragma once

#include "connections/http/module/envelope.h"

namespace rowflow {

/// Whether an object around the records says that the request failed, as {"ok": false} does.
bool reportsError(const std::vector<ReplyObject>& envelope, bool hasRecords);

/// Whether what stands in place of a record is an error, and not a record that has a field such as `error` or
/// `status`. `fields` are the paths that are wanted from it; none for all.
bool isErrorInsteadOfRecord(const JsonToken& record, const std::vector<std::string>& fields);

/// Whether it is no record but a mere message such as "Not found".
bool isNoticeOfAbsence(const JsonToken& record, const std::vector<std::string>& fields);

/// For the reply to many keys, where an item may hold only its key and an error. Drops one that says "not
/// found", and throws BackendError for any other. `fields` include the `keyFields`.
void sortOutFailedItems(std::vector<JsonToken>& items, const std::vector<std::string>& keyFields,
                        const std::vector<std::string>& fields, const HttpReply& reply);

/// The failure for a reply whose status is one of success.
[[noreturn]] void throwReportedError(const HttpReply& reply);

/// Throws BackendError unless the reply can be the receipt for a message.
void checkReceipt(const HttpReply& reply);

/// The server's own words about a failure, on one line and without the client's credentials. May be empty.
std::string reasonIn(const HttpReply& reply);
/// The same for words that the caller has found in the reply.
std::string shownWords(const HttpReply& reply, const std::string& words);

}

#pragma once

#include "connections/http/module/paged_fetch.h"

/// What a query's records give only the address of.
namespace rowflow {

/// The reply to a query, with all the records of its subqueries at any depth. Throws BackendError.
HttpReply withWholeSubqueries(HttpReply reply, const Service& service, const RunContext& run);

/// Gives the rows with the content, in Base64, in place of each address in the columns `blobs`.
void fetchBlobs(HttpClient& client, std::vector<Batch> rows, const std::vector<size_t>& blobs,
                const std::stop_token& unwanted, PagedFetch::Result result);

}

#pragma once

#include "connections/sql/session_pool.h"

namespace rowflow {

std::unique_ptr<ScriptRunner> startServerScript(const std::shared_ptr<SessionPool>& pool,
                                                const std::string& sql, RunContext& run);

}

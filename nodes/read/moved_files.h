#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// `moveTo`.
Setting moveToSetting();

/// Leaves a reader that has `moveTo` with nothing to do if there is no file.
void skipEmptyDropFolder(BindContext& node);

/// Has the run move the reader's files when it commits, if it has `moveTo`. `stamps` is their fingerprint.
void moveAtCommit(BindContext& node, const std::vector<std::string>& files,
                  const std::optional<Fingerprint>& stamps, BoundNode& reader);

}

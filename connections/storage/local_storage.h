#pragma once

#include "connections/storage/storage.h"

namespace rowflow {

/// The files, pipes and devices of this machine. The path "-" is standard input or output.
std::unique_ptr<Storage> makeLocalStorage();

/// The open descriptor that an output's path such as "-", /dev/stderr or /dev/fd/3 stands for.
std::optional<int> outputDescriptorOf(const std::string& path);

}

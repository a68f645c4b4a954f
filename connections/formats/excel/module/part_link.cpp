#include "connections/formats/excel/module/part_link.h"

#include <algorithm>
#include <filesystem>

namespace rowflow {

std::string linksPartOf(const std::string& part) {
    const std::filesystem::path path = "/" + part;
    return (path.parent_path() / "_rels" / (path.filename() += ".rels")).relative_path();
}

PartLink linkFrom(const std::string& part, std::string_view type, std::string_view target) {
    std::string path(target);
    std::ranges::replace(path, '\\', '/');
    return {std::string(type.substr(type.rfind('/') + 1)),
            (std::filesystem::path("/" + part).parent_path() / path).lexically_normal().relative_path()};
}

}

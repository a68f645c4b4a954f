#pragma once

#include "app/editor/look/entry_list.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

namespace rowflow {

/// A type of node as every search sees it.
inline ListEntry entryFor(const NodeType& type, std::function<void()> choose = {}) {
    return {nodeIcon(&type),   toQt(type.title),        toQt(type.summary).remove('`'),
            std::move(choose), toQtList(type.keywords), toQt(type.type + ' ' + type.category)};
}

}

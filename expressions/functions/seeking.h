#pragma once

#include "runtime/functions/function.h"

namespace rowflow {

/// Marks an overload whose result is made of its first argument, and so keeps that column's spelling.
inline Overload seeking(Overload overload) {
    overload.seeksSecond = true;
    return overload;
}

}

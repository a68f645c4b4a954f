#pragma once

#include "tests/nodes/random_flow.h"

namespace rowflow::test::random_flow {

void addWindowCompute(RandomFlow& flow);
void addWindowFilter(RandomFlow& flow);
void addCheck(RandomFlow& flow);
void addPivot(RandomFlow& flow);

}

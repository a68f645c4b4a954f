#include "nodes/builtins.h"

#include "connections/resolve_connection.h"
#include "expressions/expression.h"
#include "nodes/named_lookups/lookup_types.h"
#include "planner/planner.h"

namespace rowflow {

// Each node's file defines a function that gives its type. This list is also the order in the palette.
#define ROWFLOW_BUILTIN_NODES(NODE)                                                                          \
    NODE(readCsvNode)                                                                                        \
    NODE(readJsonNode)                                                                                       \
    NODE(readExcelNode)                                                                                      \
    NODE(readSqlNode)                                                                                        \
    NODE(readHttpNode)                                                                                       \
    NODE(readKafkaNode)                                                                                      \
    NODE(rowsNode)                                                                                           \
    NODE(generateNode)                                                                                       \
    NODE(flowInputNode)                                                                                      \
    NODE(lookupNode)                                                                                         \
    NODE(joinNode)                                                                                           \
    NODE(compareNode)                                                                                        \
    NODE(cacheNode)                                                                                          \
    NODE(computeNode)                                                                                        \
    NODE(filterNode)                                                                                         \
    NODE(selectNode)                                                                                         \
    NODE(sortNode)                                                                                           \
    NODE(aggregateNode)                                                                                      \
    NODE(pivotNode)                                                                                          \
    NODE(distinctNode)                                                                                       \
    NODE(limitNode)                                                                                          \
    NODE(unionNode)                                                                                          \
    NODE(unpivotNode)                                                                                        \
    NODE(splitNode)                                                                                          \
    NODE(unnestNode)                                                                                         \
    NODE(checkNode)                                                                                          \
    NODE(flowNode)                                                                                           \
    NODE(setParametersNode)                                                                                  \
    NODE(writeCsvNode)                                                                                       \
    NODE(writeJsonNode)                                                                                      \
    NODE(writeExcelNode)                                                                                     \
    NODE(writeSqlNode)                                                                                       \
    NODE(runSqlNode)                                                                                         \
    NODE(writeHttpNode)                                                                                      \
    NODE(writeKafkaNode)                                                                                     \
    NODE(notifyNode)                                                                                         \
    NODE(flowOutputNode)

#define ROWFLOW_DECLARE_NODE(function) NodeType function();
ROWFLOW_BUILTIN_NODES(ROWFLOW_DECLARE_NODE)

void registerBuiltins(Registry& registry) {
    registerBuiltinFunctions(registry.functions);
    registerBuiltinConnections(registry);
    registerBuiltinLookups(registry);
    registry.planner = rewritePlan;
#define ROWFLOW_ADD_NODE(function) registry.add(function());
    ROWFLOW_BUILTIN_NODES(ROWFLOW_ADD_NODE)
}

}

#pragma once

// Seeded random flows that must give the same bytes and the same failure with and without rewrites.

#include "tests/support/flow_folder.h"

#include <random>

namespace rowflow::test {

/// How often a random test runs.
inline int timesRounds(int count) {
    return count * std::max(1, qEnvironmentVariableIntValue("ROWFLOW_TEST_ROUNDS"));
}

struct SampleColumn {
    std::string name;
    std::string declaration;
    /// In the database's SQL. NULL is added.
    std::vector<std::string> cells;
    /// What conditions compare it with.
    std::vector<std::string> constants;
};

/// Constants for columns of each kind, close to the cells that the tests store.
extern const std::vector<std::string> textConstants;
extern const std::vector<std::string> numberConstants;
extern const std::vector<std::string> timeConstants;
extern const std::vector<std::string> flagConstants;

/// How often each rewrite was seen to happen.
struct RewriteCounts {
    int flows = 0;
    int failed = 0;
    int reversed = 0;
    int pulledUp = 0;
    /// The source gave fewer rows than without rewrites.
    int narrowed = 0;
};

class RandomFilters {
public:
    RandomFilters(unsigned seed, std::vector<SampleColumn> columns)
        : random_(seed), columns_(std::move(columns)) {}

    /// Makes the table t, with the key `id` in no order and an index on most columns.
    std::string tableScript(const std::string& idDeclaration, const std::string& options = {});
    /// The same columns as a file, for cells that are written as they are.
    std::string csvText();

    /// Runs `count` flows that start with `reader`, a node's settings. Fails the test if one differs.
    /// ROWFLOW_TEST_ROUNDS multiplies the count.
    void check(const FlowFolder& folder, const std::string& reader, const Json& connection, int count,
               RewriteCounts& counts);

    /// Asks the table t for the rows of `count` single tests, which is far quicker than running flows. Fails
    /// the test if a row that one keeps or fails on is missing or out of order.
    void checkSingleTests(const FlowFolder& folder, const Json& connection, int count, RewriteCounts& counts);

private:
    template <class T>
    const T& pick(const std::vector<T>& choices) {
        return choices[random_() % choices.size()];
    }
    bool oneIn(unsigned count) { return random_() % count == 0; }

    std::string keyExpression();
    std::string lookupCall();
    std::string comparisonOf(const std::string& subject, const std::vector<std::string>& constants);
    std::string test();
    std::string condition(int depth);
    std::string shapingNodes();
    std::string grouping();
    FlowDocument flow(const std::string& reader);

    std::mt19937 random_;
    std::vector<SampleColumn> columns_;
};

}

#include "expressions/functions/families.h"
#include "runtime/functions/row_body.h"

namespace rowflow {

// These forms decide what is evaluated, or read the context, so the checker builds them itself.
void addChoiceFunctions(FunctionRegistry& functions) {
    const auto choice = functions.family("Choice");
    choice.add({"CASE [value] WHEN … THEN … [ELSE …] END",
                "The result after the first WHEN that holds, or that equals the value.",
                "CASE WHEN 7 > 5 THEN 'big' ELSE 'small' END", "big"},
               {});
    choice.add({"IF(condition, then [, otherwise])",
                "The second argument where the condition is true, else the third or NULL. Only that one is "
                "evaluated.",
                "IF(7 > 5, 'big', 'small')", "big"},
               {});
    choice.add({"COALESCE(value, …)", "The first value that is not NULL.", "COALESCE(NULL, 'none')", "none"},
               {});
    choice.add({"IFNULL(value, other)", "The same as COALESCE, for two values.", "IFNULL(NULL, 0)", "0"}, {});
    choice.add({"NULLIF(value, other)", "NULL if the two are equal, else the first.",
                "NULLIF('-', '-') IS NULL", "true"},
               {});
    choice.add({"GREATEST(value, …)", "The largest value, ignoring NULLs.", "GREATEST(3, NULL, 7.5)", "7.5"},
               {});
    choice.add({"LEAST(value, …)", "The smallest value, ignoring NULLs.", "LEAST(3, NULL, 7.5)", "3"}, {});
    choice.add({"TRY(expression)", "The expression's value, or NULL where it would be a row error.",
                "COALESCE(TRY(5 / 0), 0)", "0"},
               {});

    const auto other = functions.family("Other");
    other.add({"CAST(value AS type)",
               "The value in another type, rounded or cut where need be. Also value::type.",
               "CAST(2.5 AS int)", "3"},
              {});
    other.add({"TRY_CAST(value AS type)", "The same as TRY(CAST(value AS type)).",
               "TRY_CAST('n/a' AS int) IS NULL", "true"},
              {});
    other.add({"PARAM('name')", "A parameter of the flow, as text.", "PARAM('region')", "north"}, {});
    other.add({"LOOKUP(key, 'name'[, default])",
               "The key's value in a named lookup, as text; else the default, or NULL.",
               "LOOKUP('FR', 'country', 'unknown')", "France"},
              {});

    functions.addOperator("NOT", {rowBody([](bool truth) { return !truth; })});
    functions.addOperator("IS TRUE",
                          {rowBody([](std::optional<bool> truth) { return truth.value_or(false); })});
    functions.addOperator("IS FALSE",
                          {rowBody([](std::optional<bool> truth) { return !truth.value_or(true); })});
}

}

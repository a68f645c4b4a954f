#include "expressions/advice/familiar_calls.h"

#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

using enum FamiliarCall::Kind;

constexpr std::string_view ofLookups =
    "To fetch from another table, use a Lookup node, with that table wired to its input \"reference\". For a "
    "named lookup there is LOOKUP(key, 'name').";
constexpr std::string_view ofPatterns = "The codes of TO_CHAR and TO_DATE are those of SQL, as in "
                                        "'YYYY-MM-DD HH24:MI', 'FMMonth' and 'FM999,990.00'.";
constexpr std::string_view ofWholeUnits =
    "DATE_DIFF counts whole units, and not the boundaries that are crossed.";
constexpr std::string_view ofGroups = R"(In a replacement, a group is \1.)";

// clang-format off
constexpr FamiliarCall calls[] = {
    // Choice and logic
    {"AND", "condition, other, …", "condition{ AND other}", "AND and OR stand between their conditions."},
    {"OR", "condition, other, …", "condition{ OR other}", "AND and OR stand between their conditions."},
    {"XOR", "condition, other", "condition <> other"},
    {"IIF NP.WHERE", "condition, value, fallback", "IF(condition, value, fallback)"},
    {"IFS", "condition, value, …", "CASE{ WHEN condition THEN value} END"},
    {"SWITCH", "key, wanted, value, …", "CASE key{ WHEN wanted THEN value} END"},
    {"SWITCH", "key, wanted, value, …, fallback", "CASE key{ WHEN wanted THEN value} ELSE fallback END",
     "The fallback is taken to come last, as in Excel; in Alteryx it is the second argument."},
    {"DECODE", "key, wanted, value, …", "CASE key{ WHEN wanted THEN value} END", {}, OtherCount},
    {"DECODE", "key, wanted, value, …, fallback", "CASE key{ WHEN wanted THEN value} ELSE fallback END", {}, OtherCount},
    {"CHOOSE", "", "", "Use CASE n WHEN 1 THEN … WHEN 2 THEN … END."},
    {"ISNULL", "value, fallback", "COALESCE(value, fallback)"},
    {"ISBLANK ISNULL ISNA .ISNA .ISNULL PD.ISNA", "value", "value IS NULL"},
    {".NOTNA .NOTNULL PD.NOTNA", "value", "value IS NOT NULL"},
    {"ISEMPTY", "text", "COALESCE(text, '') = ''"},
    {"NVL IFNA .FILLNA", "value, fallback", "COALESCE(value, fallback)"},
    {"IFERROR", "value, fallback", "COALESCE(TRY(value), fallback)"},
    {"ISERROR ISERR", "value", "TRY(value) IS NULL"},
    {"ISNUMBER ISNUMERIC", "value", "TRY(TO_NUMBER(value)) IS NOT NULL"},
    {"ISTEXT", "value", "value IS NOT NULL AND TRY(TO_NUMBER(value)) IS NULL"},
    {"ISDATE", "value", "TRY_CAST(value AS date) IS NOT NULL"},
    {"NA BLANK", "", "NULL"},
    {".BETWEEN", "number, low, high", "number BETWEEN low AND high"},
    {".ISIN", "", "", "To test for one of several values, write x IN ('a', 'b')."},

    // Text
    {"LEN TEXT.LENGTH .LEN", "text", "LENGTH(text)"},
    {"MID", "text, start, count", "SUBSTR(text, start, count)"},
    {"TEXT.MIDDLE TEXT.RANGE", "text, start, count", "SUBSTR(text, start + 1, count)"},
    {"TEXT.START", "text, count", "LEFT(text, count)"},
    {"TEXT.END", "text, count", "RIGHT(text, count)"},
    // NULL stands for Excel's error, which ISNUMBER and IFERROR around it test for.
    {"FIND", "part, text, start", "NULLIF(STRPOS(SUBSTR(text, start), part), 0) + start - 1"},
    {"FIND", "part, text", "NULLIF(STRPOS(text, part), 0)"},
    {"SEARCH", "part, text, start", "NULLIF(STRPOS(LOWER(SUBSTR(text, start)), LOWER(part)), 0) + start - 1"},
    {"SEARCH", "part, text", "NULLIF(STRPOS(LOWER(text), LOWER(part)), 0)", "For wildcards, use text ILIKE '%a_c%'."},
    {"CHARINDEX LOCATE", "part, text", "STRPOS(text, part)"},
    {"INSTR", "text, part", "STRPOS(text, part)"},
    {"FINDSTRING TEXT.POSITIONOF .FIND", "text, part", "STRPOS(text, part) - 1"},
    {"TEXT.CONTAINS", "text, part", "CONTAINS(text, part)"},
    {".CONTAINS REGEXTEST REGEXMATCH REGEXP_MATCHES", "text, pattern", "REGEXP_LIKE(text, pattern)"},
    {"STARTSWITH TEXT.STARTSWITH .STARTSWITH", "text, part", "STARTS_WITH(text, part)"},
    {"ENDSWITH TEXT.ENDSWITH .ENDSWITH", "text, part", "ENDS_WITH(text, part)"},
    {"SUBSTITUTE TEXT.REPLACE .REPLACE", "text, part, replacement", "REPLACE(text, part, replacement)"},
    {"STUFF", "text, start, count, replacement", "LEFT(text, start - 1) || replacement || SUBSTR(text, start + count)"},
    {"REPLACE", "text, start, count, replacement", "LEFT(text, start - 1) || replacement || SUBSTR(text, start + count)", {}, OtherCount},
    {"REGEXREPLACE", "text, pattern, replacement", "REGEXP_REPLACE(text, pattern, replacement, 'g')", ofGroups},
    {"REGEX_REPLACE", "text, pattern, replacement", "REGEXP_REPLACE(text, pattern, replacement, 'gi')", ofGroups},
    {"REGEX_MATCH", "text, pattern", "REGEXP_LIKE(text, '^(' || pattern || ')$', 'i')"},
    {"REGEXEXTRACT", "text, pattern", "REGEXP_SUBSTR(text, pattern)"},
    {".EXTRACT", "text, pattern", "REGEXP_EXTRACT(text, pattern)"},
    {"PROPER TITLECASE TEXT.PROPER .TITLE", "text", "INITCAP(text)"},
    {"UPPERCASE UCASE TEXT.UPPER .UPPER", "text", "UPPER(text)"},
    {"LOWERCASE LCASE TEXT.LOWER .LOWER", "text", "LOWER(text)"},
    {"STRIP TEXT.TRIM .STRIP", "text", "TRIM(text)"},
    {"TRIMLEFT TEXT.TRIMSTART .LSTRIP", "text", "LTRIM(text)"},
    {"TRIMRIGHT TEXT.TRIMEND .RSTRIP", "text", "RTRIM(text)"},
    {"CLEAN TEXT.CLEAN", "text", "NORMALIZE_SPACE(text)", "NORMALIZE_SPACE also trims, and makes each run of white space one space."},
    {"PADLEFT TEXT.PADSTART", "text, count, part", "LPAD(text, count, part)", "LPAD and RPAD also cut a longer text."},
    {"PADRIGHT TEXT.PADEND", "text, count, part", "RPAD(text, count, part)", "LPAD and RPAD also cut a longer text."},
    {".ZFILL", "text, count", "LPAD(text, count, '0')", "LPAD and RPAD also cut a longer text."},
    {"CONCATENATE", "text, part, …", "CONCAT(text{, part})"},
    {"TEXTJOIN", "separator, TRUE, text, …", "CONCAT_WS(separator{, text})", "To join the texts of several rows, use STRING_AGG in an Aggregate node."},
    {"TEXT.COMBINE", "", "", "To join texts, use CONCAT_WS(separator, a, b)."},
    {"TEXTBEFORE TEXT.BEFOREDELIMITER", "text, separator", "SPLIT_PART(text, separator, 1)"},
    {"TEXTAFTER TEXT.AFTERDELIMITER", "text, separator", "SUBSTR(text, NULLIF(STRPOS(text, separator), 0) + LENGTH(separator))"},
    {"TEXTSPLIT SPLIT STRING_SPLIT TEXT.SPLIT .SPLIT", "text, separator", "STRING_TO_ARRAY(text, separator)", "A Split node makes columns or rows of the parts."},
    {"REPT REPLICATE TEXT.REPEAT", "text, count", "REPEAT(text, count)"},
    {"REVERSESTRING TEXT.REVERSE", "text", "REVERSE(text)"},
    {"EXACT", "text, part", "text = part"},
    {"CHAR UNICHAR NCHAR CHARFROMINT", "count", "CHR(count)"},
    {"CODE UNICODE CHARTOINT", "text", "ASCII(text)"},
    {"ENCODEURL URLENCODE URI.ESCAPEDATASTRING", "text", "URL_ENCODE(text)"},
    {"BASE64 BASE64_ENCODE", "text", "TO_BASE64(text)"},
    {"UNBASE64 BASE64_DECODE", "encoded", "FROM_BASE64(encoded)"},
    {"JARO_WINKLER_SIMILARITY", "text, part", "JARO_WINKLER(text, part)"},

    // Conversion
    {"VALUE NUMBERVALUE TONUMBER NUMBER.FROM NUMBER.FROMTEXT PD.TO_NUMERIC", "value", "TO_NUMBER(value)"},
    {"TOSTRING STR TEXT.FROM NUMBER.TOTEXT", "value", "CAST(value AS text)"},
    {"DATEVALUE TODATE DATE DATE.FROM DATE.FROMTEXT", "time", "CAST(time AS date)"},
    {"TODATETIME DATETIME.FROM PD.TO_DATETIME", "time", "CAST(time AS timestamp)"},
    {"CONVERT", "type, value", "CAST(value AS type)"},
    {"TRY_CONVERT", "type, value", "TRY_CAST(value AS type)"},
    {".ASTYPE", "", "", "To change a type, write CAST(x AS int), or decimal, text or date."},
    {"TEXT FORMAT", "time, 'yyyy-mm-dd'", "TO_CHAR(time, 'YYYY-MM-DD')"},
    {"TEXT FORMAT", "time, 'yyyy-mm'", "TO_CHAR(time, 'YYYY-MM')"},
    {"TEXT FORMAT", "time, 'dd/mm/yyyy'", "TO_CHAR(time, 'DD/MM/YYYY')"},
    {"TEXT FORMAT", "time, 'mm/dd/yyyy'", "TO_CHAR(time, 'MM/DD/YYYY')"},
    {"TEXT FORMAT", "time, 'mmm'", "TO_CHAR(time, 'Mon')"},
    {"TEXT FORMAT", "time, 'mmmm'", "TO_CHAR(time, 'FMMonth')"},
    {"TEXT FORMAT", "time, 'dddd'", "TO_CHAR(time, 'FMDay')"},
    {"TEXT", "time, 'hh:mm'", "TO_CHAR(time, 'HH24:MI')"},
    {"TEXT FORMAT", "number, '0.00'", "CAST(ROUND(number, 2) AS text)"},
    {"TEXT FORMAT", "number, '#,##0.00'", "TO_CHAR(number, 'FM999,999,999,990.00')"},
    // No pattern of theirs can be passed on, so the replacement has a word in its place.
    {"TEXT FORMAT DATETIMEFORMAT DATE_FORMAT DATE.TOTEXT .STRFTIME", "time, format", "TO_CHAR(time, sql_pattern)", ofPatterns},
    {"DATETIMEPARSE STR_TO_DATE STRPTIME", "text, format", "TO_DATE(text, sql_pattern)", ofPatterns},

    // Numbers
    {"ROUNDUP", "number, 0", "SIGN(number) * CEIL(ABS(number))"},
    {"ROUNDUP", "number, places", "ROUND(SIGN(number) * CEIL(ABS(number) * 10.0 ^ places) / 10.0 ^ places, places)"},
    {"ROUNDDOWN TRUNCATE", "number, places", "TRUNC(number, places)"},
    {"NUMBER.ROUND .ROUND", "number, places", "ROUND(number, places)", "ROUND takes halves away from zero."},
    {"INT NUMBER.ROUNDDOWN", "number", "FLOOR(number)"},
    {"NUMBER.ROUNDUP", "number", "CEIL(number)"},
    {"NUMBER.ABS .ABS", "number", "ABS(number)"},
    {"MROUND", "number, step", "ROUND(number / step) * step"},
    {"FLOOR", "number, step", "FLOOR(number / step) * step", {}, OtherCount},
    {"CEILING", "number, step", "CEIL(number / step) * step", {}, OtherCount},
    {"QUOTIENT NUMBER.INTEGERDIVIDE", "number, step", "TRUNC(number / step)"},
    {"DIVIDE SAFE_DIVIDE", "number, step", "number / NULLIF(step, 0)"},
    {"ISEVEN", "count", "count % 2 = 0"},
    {"ISODD", "count", "count % 2 <> 0"},
    {"MAX", "number, next, …", "GREATEST(number{, next})", {}, OtherCount},
    {"MIN", "number, next, …", "LEAST(number{, next})", {}, OtherCount},
    {"SUM", "number, next, …", "COALESCE(number, 0){ + COALESCE(next, 0)}", {}, OtherCount},
    {"RAND RANDBETWEEN RANDOM RANDINT NEWID", "", "", "A run always gives the same rows, so nothing is random. For a sample, test a hash, as in MD5(id) < '1'."},

    // Time
    {"TODAY CURDATE DATETIMETODAY", "", "CURRENT_DATE"},
    {"GETDATE GETUTCDATE SYSDATETIME DATETIMENOW DATETIME.LOCALNOW", "", "NOW()"},
    {"DATE DATEFROMPARTS", "year, month, day", "MAKE_DATE(year, month, day)"},
    {"DATE.YEAR DATETIMEYEAR", "time", "YEAR(time)"},
    {"DATE.MONTH DATETIMEMONTH", "time", "MONTH(time)"},
    {"DATE.DAY DATETIMEDAY DAYOFMONTH", "time", "DAY(time)"},
    {"QUARTER DATE.QUARTEROFYEAR", "time", "EXTRACT(QUARTER FROM time)"},
    {"HOUR TIME.HOUR DATETIMEHOUR", "time", "EXTRACT(HOUR FROM time)"},
    {"MINUTE TIME.MINUTE DATETIMEMINUTES", "time", "EXTRACT(MINUTE FROM time)"},
    {"SECOND", "time", "FLOOR(EXTRACT(SECOND FROM time))"},
    {"WEEKDAY", "time, 2", "EXTRACT(ISODOW FROM time)"},
    {"WEEKDAY DAYOFWEEK", "time", "EXTRACT(DOW FROM time) + 1", "That counts from Sunday; ISODOW counts from 1 on Monday."},
    {"ISOWEEKNUM WEEKNUM WEEK", "time", "EXTRACT(WEEK FROM time)", "That is the ISO week, which starts on a Monday."},
    {"DATEPART", "WEEKDAY, time", "EXTRACT(DOW FROM time) + 1"},
    {"DATEPART", "unit, time", "EXTRACT('unit' FROM time)"},
    {"DATETRUNC", "unit, time", "DATE_TRUNC('unit', time)"},
    {"DATETIMETRIM", "time, unit", "DATE_TRUNC('unit', time)"},
    {"DATE.STARTOFMONTH", "time", "CAST(DATE_TRUNC('month', time) AS date)"},
    {"EOMONTH", "time, 0", "CAST(DATE_TRUNC('month', time) + INTERVAL '1 month' AS date) - 1"},
    {"EOMONTH LAST_DAY DATE.ENDOFMONTH", "time", "CAST(DATE_TRUNC('month', time) + INTERVAL '1 month' AS date) - 1"},
    {"EOMONTH", "time, count", "CAST(DATE_TRUNC('month', time) + (count + 1) * INTERVAL '1 month' AS date) - 1"},
    {"EDATE ADD_MONTHS DATE.ADDMONTHS", "time, count", "CAST(time + count * INTERVAL '1 month' AS date)"},
    {"DATE.ADDDAYS", "time, count", "time + count"},
    {"DATEADD", "QUARTER, count, time", "time + count * INTERVAL '3 months'"},
    {"DATEADD", "unit, count, time", "time + count * INTERVAL '1 unit'"},
    {"DATETIMEADD", "time, count, unit", "time + count * INTERVAL '1 unit'"},
    {"DAYS DATEDIFF", "later, time", "DATE_DIFF('day', time, later)"},
    {"DATEDIFF TIMESTAMPDIFF", "unit, time, later", "DATE_DIFF('unit', time, later)", ofWholeUnits},
    {"DATETIMEDIFF", "later, time, unit", "DATE_DIFF('unit', time, later)"},
    {"DATEDIF", "time, later, 'YM'", "DATE_DIFF('month', time, later) % 12"},
    {"DATEDIF", "time, later, 'MD'", "EXTRACT(DAY FROM AGE(later, time))"},
    {"DATEDIF", "time, later, 'D'", "DATE_DIFF('day', time, later)"},
    {"DATEDIF", "time, later, 'M'", "DATE_DIFF('month', time, later)"},
    {"DATEDIF", "time, later, 'Y'", "DATE_DIFF('year', time, later)"},
    {"NETWORKDAYS WORKDAY", "", "", "For working days, join to the days from a Generate node, and keep those with EXTRACT(ISODOW FROM day) < 6."},

    // Many rows
    {"COUNTIF COUNTIFS", "key, key", "COUNT(*) OVER (PARTITION BY key)", {}, Window},
    {"SUMIF", "key, key, number", "SUM(number) OVER (PARTITION BY key)", {}, Window},
    {"SUMIFS", "number, key, key", "SUM(number) OVER (PARTITION BY key)", {}, Window},
    {"AVERAGEIF", "key, key, number", "AVG(number) OVER (PARTITION BY key)", {}, Window},
    {"COUNTIF COUNTIFS", "key, criterion", "COUNT(*) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"COUNTIFS", "key, criterion, next_key, next_criterion, …", "COUNT(*) FILTER (WHERE key = criterion{ AND next_key = next_criterion})", {}, Aggregate},
    {"SUMIF", "number, criterion", "SUM(number) FILTER (WHERE number = criterion)", {}, Aggregate},
    {"SUMIF", "key, criterion, number", "SUM(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"SUMIFS", "number, key, criterion", "SUM(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"SUMIFS", "number, key, criterion, next_key, next_criterion, …", "SUM(number) FILTER (WHERE key = criterion{ AND next_key = next_criterion})", {}, Aggregate},
    {"AVERAGEIF", "number, criterion", "AVG(number) FILTER (WHERE number = criterion)", {}, Aggregate},
    {"AVERAGEIF", "key, criterion, number", "AVG(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"AVERAGEIFS", "number, key, criterion", "AVG(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"MAXIFS", "number, key, criterion", "MAX(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"MINIFS", "number, key, criterion", "MIN(number) FILTER (WHERE key = criterion)", {}, Aggregate},
    {"AVERAGE", "number, next, …", "(COALESCE(number, 0){ + COALESCE(next, 0)}) / NULLIF(IF(number IS NULL, 0, 1){ + IF(next IS NULL, 0, 1)}, 0)"},
    {"AVERAGE MEAN LIST.AVERAGE .MEAN", "number", "AVG(number)", {}, Aggregate},
    {"LIST.SUM .SUM", "number", "SUM(number)", {}, Aggregate},
    {"LIST.MAX .MAX", "value", "MAX(value)", {}, Aggregate},
    {"LIST.MIN .MIN", "value", "MIN(value)", {}, Aggregate},
    {"COUNTA .COUNT", "value", "COUNT(value)", {}, Aggregate},
    {"COUNTBLANK", "value", "COUNT(*) FILTER (WHERE value IS NULL)", {}, Aggregate},
    {"COUNTD COUNTUNIQUE DISTINCTCOUNT COUNT_DISTINCT .NUNIQUE", "value", "COUNT(DISTINCT value)", {}, Aggregate},
    {"SUMPRODUCT", "number, next, …", "SUM(number{ * next})", {}, Aggregate},
    {"STDEV STDEV.S STD .STD", "number", "STDDEV(number)", {}, Aggregate},
    {"STDEVP STDEV.P", "number", "STDDEV_POP(number)", {}, Aggregate},
    {"VAR VAR.S .VAR", "number", "VARIANCE(number)", {}, Aggregate},
    {"VARP VAR.P", "number", "VAR_POP(number)", {}, Aggregate},
    {"CORREL PEARSON", "number, next", "CORR(number, next)", {}, Aggregate},
    {"PERCENTILE PERCENTILE.INC .QUANTILE", "number, fraction", "PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY number)", {}, Aggregate},
    {"GROUP_CONCAT LISTAGG", "text, separator", "STRING_AGG(text, separator)", {}, Aggregate},
    {"ROW ROWNUM RECORDID", "", "ROW_NUMBER()", {}, Window},
    {"RANK.EQ", "number, number", "RANK() OVER (ORDER BY number DESC)", {}, Window},
    {"CUMSUM RUNNING_SUM .CUMSUM", "number", "SUM(number) OVER (ROWS UNBOUNDED PRECEDING)", {}, Window},
    {".SHIFT", "value, count", "LAG(value, count)", {}, Window},
    {"PREVIOUS .SHIFT", "value", "LAG(value)", {}, Window},
    {".DIFF", "number", "number - LAG(number)", {}, Window},
    {"FILLDOWN FFILL .FFILL", "value", "FILL_DOWN(value)", {}, Window},
    {"OFFSET", "", "", "LAG(x) and LEAD(x) give the values of the rows before and after."},
    {"LARGE SMALL", "", "", "For the three largest, use a Filter with ROW_NUMBER() OVER (ORDER BY x DESC) <= 3."},

    // Nodes
    {"VLOOKUP HLOOKUP XLOOKUP INDEX MATCH XMATCH LOOKUPVALUE RELATED .MERGE .MAP", "", "", ofLookups},
    {"UNIQUE TABLE.DISTINCT .UNIQUE .DROP_DUPLICATES", "", "", "Use a Distinct node."},
    {"SORT SORTBY TABLE.SORT .SORT_VALUES", "", "", "Use a Sort node."},
    {"FILTER TABLE.SELECTROWS .QUERY", "", "", "Use a Filter node, with just the condition."},
    {"GROUPBY SUBTOTAL TABLE.GROUP .GROUPBY", "", "", "Use an Aggregate node."},
    {"PIVOTBY GETPIVOTDATA TABLE.PIVOT .PIVOT .PIVOT_TABLE", "", "", "Use a Pivot node."},
    {"TRANSPOSE TOCOL TABLE.UNPIVOT .MELT", "", "", "An Unpivot node turns columns into rows, and a Pivot node rows into columns."},
    {"SEQUENCE GENERATE_SERIES", "", "", "Use a Generate node."},
};

constexpr FamiliarWord values[] = {
    {"NONE", "NULL", "A missing value is NULL."},
    {"NAN", "NULL", "A missing value is NULL."},
    {"BLANK", "NULL", "A missing value is NULL."},
    {"TODAY", "CURRENT_DATE", "Today's date is CURRENT_DATE."},
    {"SYSDATE", "NOW()", "The time of the run is NOW()."},
    {"NOW", "NOW()", "The time of the run is NOW()."},
    {"ROWNUM", "ROW_NUMBER()", "A row's number is ROW_NUMBER()."},
};

constexpr FamiliarWord operators[] = {
    {"===", "=", "Equality is a single =."},
    {"==", "=", "Equality is a single =."},
    {"=>", ">=", "The = comes last in >= and <=."},
    {"=<", "<=", "The = comes last in >= and <=."},
    {"&&", "AND", "Conditions are joined with AND and OR."},
    {"|", "OR", "Conditions are joined with AND and OR."},
    {"!", "NOT", "NOT turns a condition round."},
    {"~", "NOT", "NOT turns a condition round."},
    {"**", "^", "A power is written with ^."},
    {"MOD", "%", "A remainder is written with %."},
    {"RLIKE", "~", "A regular expression is matched with ~."},
    {"REGEXP", "~", "A regular expression is matched with ~."},
    {"≠", "<>", "Comparisons are written <>, <= and >=."},
    {"≤", "<=", "Comparisons are written <>, <= and >=."},
    {"≥", ">=", "Comparisons are written <>, <= and >=."},
};

/// In an interval, m would be a minute.
constexpr FamiliarWord units[] = {
    {"yy", "year"}, {"yyyy", "year"}, {"q", "quarter"}, {"qq", "quarter"}, {"m", "month"}, {"mm", "month"},
    {"wk", "week"}, {"ww", "week"}, {"d", "day"}, {"dd", "day"}, {"dy", "doy"}, {"dayofyear", "doy"},
    {"hh", "hour"}, {"mi", "minute"}, {"n", "minute"}, {"s", "second"}, {"ss", "second"}, {"ms", "millisecond"},
};
// clang-format on

const FamiliarWord* findWord(std::span<const FamiliarWord> words, std::string_view word) {
    const auto found = std::ranges::find_if(
        words, [&](const FamiliarWord& one) { return equalIgnoringAsciiCase(one.written, word); });
    return found == words.end() ? nullptr : &*found;
}

}

std::span<const FamiliarCall> familiarCalls() {
    return calls;
}

const FamiliarWord* familiarValue(std::string_view word) {
    return findWord(values, word);
}

const FamiliarWord* familiarUnit(std::string_view word) {
    return findWord(units, word);
}

const FamiliarWord* familiarOperator(std::string_view word) {
    return findWord(operators, word);
}

}

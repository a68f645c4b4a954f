#include "nodes/windows/step_binder.h"

#include "nodes/traits/distribution.h"

#include <algorithm>
#include <numeric>

namespace rowflow {

Syntax parseSetting(const std::string& text, const Schema& columns) {
    if (std::ranges::count(columns, text, &Field::name) == 0 || text.starts_with('"'))
        return parseExpression(text);
    return {.kind = Syntax::Kind::Column, .text = text, .size = text.size(), .end = text.size()};
}

bool hasWindows(const std::string& text, const FunctionRegistry& functions) {
    try {
        return hasWindowCall(parseExpression(text), functions);
    } catch (const ExpressionError&) {
        return false;
    }
}

StepBinder::StepBinder(BindContext& node)
    : node_(node), context_(expressionContextOf(node)), columns_(node.input()), levels_(columns_.size()),
      named_(columns_.size()) {
    std::iota(named_.begin(), named_.end(), 0);
}

Schema StepBinder::namedColumns() const {
    Schema columns(named_.size());
    std::ranges::transform(named_, columns.begin(), [&](size_t column) { return columns_[column]; });
    return columns;
}

size_t StepBinder::addColumn(std::string name, const ColumnType& type, size_t level) {
    // It shows in a message about one of its cells, and must not hide another column.
    if (name.empty() || findColumn(columns_, name))
        name += fmt::format("\n{}", columns_.size());
    columns_.push_back({std::move(name), type});
    levels_.push_back(level);
    return columns_.size() - 1;
}

size_t StepBinder::levelOf(const std::vector<size_t>& columns) const {
    size_t level = 0;
    for (const size_t column : columns)
        level = std::max(level, levels_[column]);
    return level;
}

void StepBinder::name(size_t column, const std::string& name) {
    const auto old = std::ranges::find(columns_, name, &Field::name);
    const auto place = std::ranges::find(named_, static_cast<size_t>(old - columns_.begin()));
    if (old != columns_.end())
        old->name += fmt::format("\n{}", old - columns_.begin());
    columns_[column].name = name;
    if (place == named_.end())
        named_.push_back(column);
    else
        *place = column;
}

/// Has the checker refuse an unknown name while it can see only the names that a user knows.
void StepBinder::checkNames(const Syntax& syntax, std::string_view text, const Schema& named) const {
    if (syntax.kind == Syntax::Kind::Column)
        compileExpression(syntax, text, named, context_);
    for (const std::vector<Syntax>* parts : {&syntax.children, &syntax.clauses}) {
        for (size_t index = 0; index < parts->size() && syntax.kind != Syntax::Kind::Member; ++index)
            checkNames((*parts)[index], text, named);
    }
}

void StepBinder::addWindows(Syntax& syntax, std::string_view text, const std::string& errorContext) {
    checkNames(syntax, text, namedColumns());
    replaceCalls(syntax, text, errorContext);
}

void StepBinder::replaceCalls(Syntax& syntax, std::string_view text, const std::string& errorContext) {
    if (isWindowCall(syntax, context_.functions) && !spellOutDefault(syntax)) {
        syntax = syntax.replacedBy(Syntax::Kind::Column, columns_[addCall(syntax, text, errorContext)].name);
        return;
    }
    for (Syntax& child : syntax.children)
        replaceCalls(child, text, errorContext);
}

size_t StepBinder::addCall(const Syntax& call, std::string_view text, const std::string& errorContext) {
    const std::string signature = signatureOf(call, columns_);
    if (const auto known = columnsOfCalls_.find(signature); known != columnsOfCalls_.end())
        return known->second;
    const WindowSource source{call, text, columns_, context_, errorContext};
    WindowBinder alone(source);
    const ColumnType type = alone.add(source).type;
    const size_t level = levelOf(alone.window().columnsUsed());
    const std::string written(call.end > call.begin ? call.textIn(text) : call.text);
    const auto [window, isNew] =
        windowsByLevel_.try_emplace({level, windowSignatureOf(call, columns_)}, windows_.size());
    if (isNew)
        windows_.push_back({alone, level, {}, written});
    else
        windows_[window->second].binder.add(source);
    if (!alone.window().rowsLookedBack())
        node_.needsEnd(
            fmt::format("{} would have to wait for it, or remember all rows. On a stream, a window has "
                        "no PARTITION BY or ORDER BY and looks only back, as ROW_NUMBER(), LAG(x) and "
                        "SUM(x) OVER (ROWS 9 PRECEDING) do.",
                        written));
    const size_t column = addColumn(written, type, level + 1);
    windows_[window->second].columns.push_back(column);
    return columnsOfCalls_[signature] = column;
}

ExpressionPtr StepBinder::compile(const Syntax& syntax, std::string_view text,
                                  std::optional<Type> wanted) const {
    return compileExpression(syntax, text, columns_, context_, wanted);
}

size_t StepBinder::addField(const ExpressionPtr& expression, std::string errorContext) {
    const size_t column = addColumn({}, expression->type(), levelOf(expression->columnsUsed()));
    fields_.push_back({expression, column, std::move(errorContext)});
    return column;
}

std::shared_ptr<const StepPlan> StepBinder::plan() const {
    auto plan = std::make_shared<StepPlan>(StepPlan{typesOf(columns_), node_.input().size()});
    plan->levels.resize(1 + (levels_.empty() ? 0 : std::ranges::max(levels_)));
    for (const StepPlan::Field& field : fields_)
        plan->levels[levels_[field.column]].fields.push_back(field);
    for (const OpenWindow& window : windows_)
        plan->levels[window.level].windows.push_back({window.binder.window(), window.columns});
    return plan;
}

/// The expressions over the input that every window is partitioned by.
std::vector<std::string> StepBinder::sharedPartitionKeys() const {
    const auto keysOf = [&](const Window& window) {
        std::vector<std::string> keys;
        for (size_t part = 0; part < window.partition.size(); ++part) {
            const std::vector<size_t> used = window.partition[part]->columnsUsed();
            if (!used.empty() && used.back() < node_.input().size())
                keys.push_back(window.partitionTexts[part]);
        }
        return keys;
    };
    std::vector<std::string> shared = keysOf(windows_.front().binder.window());
    for (const OpenWindow& window : windows_) {
        const std::vector<std::string> own = keysOf(window.binder.window());
        std::erase_if(shared, [&](const std::string& key) { return std::ranges::count(own, key) == 0; });
    }
    return shared;
}

BoundNode StepBinder::boundNode(const StepPlan& plan) const {
    ColumnSet used(plan.types.size());
    plan.markUsed(0, used);
    const auto passes = 1 + std::ranges::count_if(plan.levels, &StepPlan::Level::blocks);
    BoundNode bound{.takesTurns = !windows_.empty(),
                    .needs = passesThrough(markedIn(used)),
                    .streams = passes == 1,
                    .properties = {.rowWise = windows_.empty(), .needsAllInput = passes > 1}};
    for (const size_t column : named_)
        bound.properties.lineage.push_back(column < plan.inputColumns ? std::optional(InputColumn{0, column})
                                                                      : std::nullopt);
    if (windows_.empty())
        return bound;
    for (const OpenWindow& open : windows_) {
        const Window& window = open.binder.window();
        node_.explain(fmt::format("{} for {}",
                                  window.isSorted()
                                      ? "keeps the rows, and sorts what the window needs of them,"
                                  : window.rowsLookedBack() ? "looks back as the rows pass,"
                                                            : "reads the rows twice, without a sort,",
                                  open.firstCall));
    }
    bound.properties.partitionedBy.emplace(1, sharedPartitionKeys());
    // The error rows of each pass follow those of the last, which positions alone cannot restore.
    if (passes > 1 && node_.isWired("error"))
        bound.properties.traits.add(NeedsOneTask{});
    bound.properties.traits.add(CarriesPositions{});
    return bound;
}

}

#include "connections/formats/excel/module/stale_formulas.h"

#include "connections/formats/excel/module/sheet_cells.h"

#include <algorithm>
#include <cstring>

namespace rowflow {
namespace {

struct Formula {
    /// The cells that have its results.
    ChangedCells::Area results;
    std::vector<ChangedCells::Area> inputs;
    /// It fills its cells, and only the first of them has the formula.
    bool isArray = false;
    bool isStale = false;
};

/// Goes through the rows of a sheet, block by block.
class RowBlocks {
public:
    RowBlocks(const Workbook& workbook, size_t sheet)
        : name_(workbook.archive().name()),
          reader_(workbook, workbook.sheets()[sheet].part, std::make_shared<CellContext>(CellContext{name_}),
                  {}, 128 << 10, true) {}

    SheetReader& reader() { return reader_; }

    /// Calls `visit` with each cell and its place. Gives the rows, within an element of no meaning.
    template <class Visit>
    XmlElement forEachCell(const SheetBlock& block, Visit visit) const {
        XmlElement rows = XmlElement::parse(fmt::format("{}{}{}", start, block.xml, end), name_);
        CellPlace place{0, block.rowBefore};
        for (XmlElement& row : rows.children) {
            place = {0, indexIn(row["r"]).value_or(place.row + 1)};
            for (XmlElement& cell : row.children) {
                place.column = parseCellPlace(cell["r"]).value_or(CellPlace{place.column + 1}).column;
                visit(cell, place);
            }
        }
        return rows;
    }

    static std::string contentOf(const XmlElement& rows) {
        const std::string xml = rows.xml();
        return xml.substr(start.size(), xml.size() - start.size() - end.size());
    }

private:
    static constexpr std::string_view start = "<rows>";
    static constexpr std::string_view end = "</rows>";

    const std::string& name_;
    SheetReader reader_;
};

bool mayHaveFormulas(std::string_view xml) {
    return ::memmem(xml.data(), xml.size(), "<f", 2) || ::memmem(xml.data(), xml.size(), ":f", 2);
}

void findFormulas(const Workbook& workbook, size_t sheet, const ChangedCells& changed,
                  std::vector<Formula>& found) {
    RowBlocks blocks(workbook, sheet);
    const auto visit = [&](const XmlElement& cell, CellPlace place) {
        const XmlElement* formula = cell.child("f");
        if (!formula)
            return;
        const std::string_view kind = (*formula)["t"];
        const std::optional<CellRange> range = CellRange::ofReference((*formula)["ref"]);
        Formula entry{
            {sheet},
            changed.inputsOf(formula->text(), sheet, place, kind == "shared" ? range : std::nullopt),
            range && kind != "shared"};
        entry.results.cells.first = range ? range->first : place;
        entry.results.cells.last = range ? range->last : place;
        // A what-if table repeats formulas that stand beside it.
        if (kind == "dataTable")
            entry.inputs.push_back({sheet});
        if (!entry.inputs.empty())
            found.push_back(std::move(entry));
    };
    while (const std::optional<SheetBlock> block = blocks.reader().next()) {
        if (mayHaveFormulas(block->xml))
            blocks.forEachCell(*block, visit);
    }
}

void markStale(std::vector<Formula>& formulas, ChangedCells& changed) {
    // A chain that keeps turning would take a pass for each link, so late passes mark whole columns.
    constexpr size_t exactPasses = 32;
    for (size_t pass = 0, marked = 1; marked > 0; ++pass) {
        marked = 0;
        for (size_t step = 0; step < formulas.size(); ++step) {
            Formula& formula = formulas[pass % 2 == 0 ? step : formulas.size() - 1 - step];
            if (formula.isStale || !changed.touches(formula.inputs))
                continue;
            formula.isStale = true;
            ++marked;
            ChangedCells::Area area = formula.results;
            if (pass >= exactPasses) {
                area.cells.first.row = 1;
                area.cells.last.row = UINT32_MAX;
            }
            changed.add(area);
        }
    }
}

/// The stale formulas of one sheet, for a pass from its top to its bottom.
class StaleCells {
public:
    explicit StaleCells(std::vector<const Formula*> formulas) : waiting_(std::move(formulas)) {
        std::ranges::sort(waiting_, std::greater(),
                          [](const Formula* formula) { return formula->results.cells.first.row; });
    }

    bool has(CellPlace cell, bool hasFormula) {
        if (std::exchange(row_, cell.row) != cell.row) {
            for (; !waiting_.empty() && waiting_.back()->results.cells.first.row <= row_; waiting_.pop_back())
                inRow_.push_back(waiting_.back());
            std::erase_if(inRow_,
                          [&](const Formula* formula) { return formula->results.cells.last.row < row_; });
        }
        return std::ranges::any_of(inRow_, [&](const Formula* formula) {
            return (hasFormula || formula->isArray) && formula->results.cells.holds(cell);
        });
    }

private:
    std::vector<const Formula*> waiting_;
    std::vector<const Formula*> inRow_;
    uint32_t row_ = 0;
};

void clearValues(const Workbook& workbook, size_t sheet, StaleCells stale, Package& package) {
    RowBlocks blocks(workbook, sheet);
    LargePart content{blocks.reader().blocks().leader()};
    Deflater deflater(1, [&](std::string_view bytes) { content.body.file.append(bytes); });
    bool hasCleared = false;
    const auto visit = [&](XmlElement& cell, CellPlace place) {
        if (!(cell.child("v") || cell.child("is")) || !stale.has(place, cell.child("f") != nullptr))
            return;
        hasCleared = true;
        cell.remove("v");
        cell.remove("is");
        cell.unset("t");
        cell.unset("vm");
        // The further cells of an array would read as empty. This is how Excel marks them as to be
        // calculated.
        if (!cell.child("f"))
            cell.ensure(R"(<f ca="1"/>)", {});
    };
    while (const std::optional<SheetBlock> block = blocks.reader().next())
        deflater.write(RowBlocks::contentOf(blocks.forEachCell(*block, visit)));
    deflater.finish();
    content.body.sum = deflater.sum();
    content.tail = blocks.reader().blocks().trailer();
    if (content.tail.size() >= XmlBlocks::mostItemBytes)
        throw RunError("{} has a sheet with more than {} MB besides its cells. Write to another file.",
                       package.name(), XmlBlocks::mostItemBytes >> 20);
    if (hasCleared)
        package.put(workbook.sheets()[sheet].part, std::move(content));
}

}

bool clearStaleFormulas(const Workbook& old, const std::set<size_t>& replaced, ChangedCells& changed,
                        Package& package) {
    std::vector<Formula> formulas;
    for (size_t sheet = 0; sheet < old.sheets().size(); ++sheet) {
        if (replaced.contains(sheet))
            changed.addSheet(sheet);
        else if (!old.sheets()[sheet].part.empty())
            findFormulas(old, sheet, changed, formulas);
    }
    markStale(formulas, changed);
    std::map<size_t, std::vector<const Formula*>> stale;
    for (const Formula& formula : formulas) {
        if (formula.isStale)
            stale[formula.results.sheet].push_back(&formula);
    }
    for (auto& [sheet, ofSheet] : stale)
        clearValues(old, sheet, StaleCells(std::move(ofSheet)), package);
    return !stale.empty();
}

}

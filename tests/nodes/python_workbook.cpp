#include "tests/nodes/python_workbook.h"

#include "tests/nodes/file_flows.h"

namespace rowflow::test {

std::string python(const FlowFolder& folder, const std::string& script) {
    folder.write("script.py", R"(import openpyxl, re, zipfile
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table
def parts(name='book.xlsx'):
    with zipfile.ZipFile(name) as file:
        return {entry: file.read(entry).decode() for entry in file.namelist()}
def part(name):
    return parts()[name]
def rewrite(name, change):
    old = parts()
    old[name] = change(old.get(name, ''))
    with zipfile.ZipFile('book.xlsx', 'w', zipfile.ZIP_DEFLATED) as file:
        for entry, xml in old.items():
            file.writestr(entry, xml)
def link(name, kind, target):
    rewrite(name, lambda xml: (xml or '<Relationships></Relationships>').replace('</Rel',
        f'<Relationship Id="{kind}" Type="http://example.com/{kind}" Target="{target}"/></Rel'))
)" + script);
    return printedBy(folder, "/usr/bin/python3 script.py");
}

void makeBook(const FlowFolder& folder, const std::string& before, const std::string& after) {
    python(folder, R"(book = openpyxl.Workbook()
book.calculation.fullCalcOnLoad = False
data = book.active
data.title = 'Data'
for row in [['item', 'n'], ['secret', 1]]:
    data.append(row)
report = book.create_sheet('Report')
def chart():
    made = BarChart()
    made.add_data(Reference(data, 2, 1, 2, 3))
    return made
)" + before + R"(
book.save('book.xlsx')
rewrite('xl/worksheets/sheet2.xml', lambda xml: re.sub('<v ?/>|<v></v>', '<v>7</v>', xml))
)" + after);
    folder.write("old.xlsx", folder.read("book.xlsx"));
}

}

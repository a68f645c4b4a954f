#include "algorithms/similarity/common_words.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace rowflow {
namespace {

// Commas part the words. The first spelling of each is its standard one.

constexpr std::u32string_view legalForms =
    U"inc incorporated,corp corporation,co company cie,ltd limited ltda,llc,llp,lp,plc,pty,pte,pvt,gmbh mbh,"
    U"ag aktiengesellschaft,kg,ohg,ug,ev,sa,sas,sarl,srl,spa,sl,bv,nv,ab,oy,oyj,aps,asa,kk,sro,kft,bhd,sdn,"
    U"ооо,оао,зао,пао,ао";

constexpr std::u32string_view fillers = U"the,of,and und et,for,at,de,du,des,del,la,le,der,die,das,mr,mrs,ms";

constexpr std::u32string_view abbreviations =
    U"st street saint str strasse,rd road,ave avenue av,blvd boulevard,dr drive doctor,ln lane,ct court,"
    U"sq square,hwy highway,pkwy parkway,apt apartment,ste suite,mt mount,ft fort,intl international,"
    U"mfg manufacturing,bros brothers,dept department,ctr center centre";

constexpr std::u32string_view qualifiers =
    U"north,south,east,west,northern,southern,eastern,western,northeast ne,northwest nw,southeast se,"
    U"southwest sw,upper,lower,left,right,front,rear,jr junior,sr senior,men mens,women womens,boys,girls,"
    U"male,female,black,white,red,blue,green,yellow,grey gray,silver,gold,pink,small,medium,large,xs,xl,"
    U"xxl,mini,max,pro,plus,ultra,lite light,zero,diet";

constexpr std::u32string_view numbers =
    U"1 one first,2 two second ii,3 three third iii,4 four fourth iv,5 five fifth,6 six sixth vi,"
    U"7 seven seventh vii,8 eight eighth viii,9 nine ninth ix,10 ten tenth,11 eleven xi,12 twelve xii,"
    U"13 xiii,14 xiv,15 xv,16 xvi,17 xvii,18 xviii,19 xix,20 xx";

constexpr std::u32string_view unspacedLegalForms[] = {
    U"股份有限公司", U"有限责任公司", U"有限責任公司", U"有限公司", U"株式会社", U"有限会社",
    U"合同会社",     U"(株)",         U"(有)",         U"주식회사", U"(주)",     U"公司"};

std::u32string_view takeUpTo(std::u32string_view& text, char32_t separator) {
    const std::u32string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), first.size() + 1));
    return first;
}

}

const CommonWord* findCommonWord(std::u32string_view word) {
    static const auto known = [] {
        boost::unordered_flat_map<std::u32string_view, CommonWord, decltype(&hashOfLetters)> all(
            0, &hashOfLetters);
        for (auto [list, kind] : {std::pair{legalForms, WordKind::LegalForm},
                                  {fillers, WordKind::Filler},
                                  {abbreviations, WordKind::Plain},
                                  {qualifiers, WordKind::Qualifier},
                                  {numbers, WordKind::Number}}) {
            while (!list.empty()) {
                std::u32string_view spellings = takeUpTo(list, ',');
                const std::u32string standard(spellings.substr(0, spellings.find(' ')));
                while (!spellings.empty())
                    all.emplace(takeUpTo(spellings, ' '), CommonWord{standard, kind});
            }
        }
        return all;
    }();
    const auto found = known.find(word);
    return found == known.end() ? nullptr : &found->second;
}

size_t unspacedLegalFormAt(std::u32string_view text) {
    for (const std::u32string_view form : unspacedLegalForms) {
        if (text.starts_with(form))
            return form.size();
    }
    return 0;
}

}

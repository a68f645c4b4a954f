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

constexpr std::u32string_view units =
    U"mcg ug μg microgram micrograms,mg milligram milligrams,g gr gram grams,kg kgs kilo kilos kilogram "
    U"kilograms,"
    U"oz ounce ounces,lb lbs pound pounds,ml millilitre milliliter,cl,dl,l ltr litre litres liter liters,"
    U"gal gallon gallons,nm,μm,mm millimetre millimeter,cm centimetre centimeter,m metre metres meter meters,"
    U"km kilometre kilometer,ft foot feet,yd yard yards,kb,mb,gb,tb,kbps,mbps,gbps,hz,khz,mhz,ghz,"
    U"w watt watts,kw,mw,wh,kwh,mwh,v volt volts,kv,mv,mah,ah,iu,mol,mmol,cal,kcal,kj,mph,kph,"
    U"ms,sec secs,min mins minute minutes,h hr hrs hour hours,usd,eur,gbp,chf,jpy,cny,cad,aud,inr";

constexpr std::u32string_view titles = U"mr mister,mrs,ms,miss,mx,herr,frau,mme madame,mlle,monsieur";

constexpr std::u32string_view negations =
    U"no,non,not,un,anti,without,excl excluding,nicht,ohne,kein,sans,sin,senza";

constexpr std::u32string_view negatingPrefixes = U"un,in,im,il,ir,non,dis,de,anti,a,ab";

/// Without their spaces and punctuation.
constexpr std::u32string_view placeholders =
    U"unknown,unk,none,na,nan,nil,null,tbd,tba,tbc,todo,test,testing,dummy,sample,placeholder,other,others,"
    U"misc,miscellaneous,various,blank,empty,missing,default,pending,undefined,unspecified,unassigned,"
    U"unnamed,untitled,anonymous,noname,nodata,notavailable,notapplicable,notknown,notspecified,notset,"
    U"notprovided,notgiven,x,xxx,xxxx,unbekannt,keine,keineangabe,sonstige,inconnu,aucun,autre,desconocido,"
    U"ninguno,otro,otros";

constexpr std::u32string_view unspacedLegalForms[] = {
    U"股份有限公司", U"有限责任公司", U"有限責任公司", U"有限公司", U"株式会社", U"有限会社",
    U"合同会社",     U"(株)",         U"(有)",         U"주식회사", U"(주)",     U"公司"};

std::u32string_view takeUpTo(std::u32string_view& text, char32_t separator) {
    const std::u32string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), first.size() + 1));
    return first;
}

template <class Value>
using ByWord = boost::unordered_flat_map<std::u32string_view, Value, decltype(&hashOfLetters)>;

/// From each spelling to the standard one.
ByWord<std::u32string_view> spellingsIn(std::u32string_view list) {
    ByWord<std::u32string_view> all(0, &hashOfLetters);
    while (!list.empty()) {
        std::u32string_view spellings = takeUpTo(list, ',');
        const std::u32string_view standard = spellings.substr(0, spellings.find(' '));
        while (!spellings.empty())
            all.emplace(takeUpTo(spellings, ' '), standard);
    }
    return all;
}

/// Empty for a word that the list lacks.
template <const std::u32string_view& List>
std::u32string_view standardIn(std::u32string_view word) {
    static const auto known = spellingsIn(List);
    const auto found = known.find(word);
    return found == known.end() ? std::u32string_view() : found->second;
}

}

const CommonWord* findCommonWord(std::u32string_view word) {
    static const auto known = [] {
        ByWord<CommonWord> all(0, &hashOfLetters);
        for (auto [list, kind] : {std::pair{legalForms, WordKind::LegalForm},
                                  {fillers, WordKind::Filler},
                                  {abbreviations, WordKind::Plain},
                                  {qualifiers, WordKind::Qualifier},
                                  {numbers, WordKind::Number}}) {
            for (const auto& [spelling, standard] : spellingsIn(list))
                all.emplace(spelling, CommonWord{std::u32string(standard), kind});
        }
        return all;
    }();
    const auto found = known.find(word);
    return found == known.end() ? nullptr : &found->second;
}

std::u32string_view standardUnit(std::u32string_view word) {
    return standardIn<units>(word);
}

std::u32string_view standardTitle(std::u32string_view word) {
    return standardIn<titles>(word);
}

bool isNegation(std::u32string_view word) {
    return !standardIn<negations>(word).empty();
}

bool isNegatingPrefix(std::u32string_view letters) {
    return !standardIn<negatingPrefixes>(letters).empty();
}

bool isPlaceholder(std::u32string_view letters) {
    return !standardIn<placeholders>(letters).empty();
}

size_t unspacedLegalFormAt(std::u32string_view text) {
    for (const std::u32string_view form : unspacedLegalForms) {
        if (text.starts_with(form))
            return form.size();
    }
    return 0;
}

}

// What a person should not be asked to change, as names, levels and values give it away. The words are English, German,
// French, Spanish, Italian, Portuguese, Dutch, Polish and Russian.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <utility>

#include "space/rules/inferred.h"
#include "suggest/finders.h"
#include "suggest/words.h"

namespace elsewise::suggest {
namespace {

struct AttributeLimits {
  /// Levels that are read for their words. More than these are no list of sexes or religions.
  static constexpr std::size_t kMostLevels = 30;
  /// Fewer rows may all differ by chance.
  static constexpr std::size_t kLeastUniqueRows = 100;
  /// Whole numbers that all differ count the rows, if they span at most this many times as many.
  static constexpr double kSparsestCount = 3;
  /// Columns in a series of past months.
  static constexpr std::size_t kShortestSeries = 3;
};

struct Attribute {
  std::string evidence;
  bool is_protected = false;
  Column::Label label = Column::Label::none;
};

struct Signs {
  std::string_view kind;
  Vocabulary names;
  Vocabulary levels{};
  std::size_t least_levels = 2;  ///< Of those patterns, that the levels must match.
  Vocabulary unless{};           ///< Words of a name that rule this kind out.
  Vocabulary flags{};            ///< Names that count only for a column of two values.
};

bool names_a_person(const Words& name) {
  static const Vocabulary kPersons(
      "person applicant borrower customer cust client holder *holder owner *owner member user patient employee driver "
      "insured buyer tenant student spouse partner kunde kunden antragsteller* *inhaber *nehmer *halter fahrer "
      "patienten emprunteur titulaire conducteur assuré cliente solicitante titular conductor paciente richiedente "
      "titolare paziente klant klanten aanvrager *houder bestuurder klient klienta wnioskodawcy kierowcy pacjenta "
      "клиента заемщика");
  return kPersons.is_in(name);
}

/// As words_in, but "custage" and "Kundennummer" are two words each.
Words words_of_name(std::string_view name) {
  constexpr std::array<std::string_view, 9> kEndings{"age", "alter", "id",     "no",    "nr",
                                                     "nbr", "num",   "number", "nummer"};
  Words words;
  for (const std::string& word : words_in(name)) {
    const auto* ending = std::ranges::find_if(kEndings, [&](std::string_view each) {
      return word.ends_with(each) && names_a_person({word.substr(0, word.size() - each.size())});
    });
    const std::size_t cut = word.size() - (ending == kEndings.end() ? 0 : ending->size());
    words.push_back(word.substr(0, cut));
    if (cut < word.size()) words.push_back(word.substr(cut));
  }
  return words;
}

bool is_whole_within(const Column& column, double low, double high) {
  return column.number != nullptr && column.number->whole && column.number->ordinary_low >= low &&
         column.number->ordinary_high <= high;
}

/// An age is a person's, unless the name has a thing and no person.
bool is_persons_age(const Column& column, const Words& name) {
  static const Vocabulary kBirths(
      "dob yob birthdate birthday birthyear birth+date birth+year birth+days born lebensalter geburtsdatum geburtsjahr "
      "geburtstag naissance nacimiento nascita nascimento geboortedatum geboortejaar urodzenia рождения");
  static const Vocabulary kAges(
      "age aged agegroup agegrp ageband agecat* ageclass agerange ageyears years+old yearsold alter altersgruppe "
      "altersklasse edad idade *leeftijd leeftijds* wiek возраст");
  static const Vocabulary kThings(
      "account acct loan credit line trade file card policy contract invoice debt order ticket listing domain email "
      "website vehicle veh car truck house housing home building property roof company business firm device phone "
      "machine equipment asset product inventory stock konto fahrzeug gebäude haus compte véhicule voiture logement "
      "bâtiment cuenta vehículo coche vivienda edificio veículo imóvel conta veicolo immobile conto auto autoleeftijd "
      "voertuig* woning* gebouw* pojazdu samochodu budynku konta автомобиля дома");
  static const Vocabulary kOccasions("at when bei");
  static const Vocabulary kFlags("senior elderly");
  if (kBirths.is_in(name) || (column.counts.size() <= 2 && kFlags.is_in(name) && !kThings.is_in(name))) return true;
  // Without its accent, the Italian for age is also a Greek letter and a time of arrival.
  if (!kAges.is_in(name) && !(std::ranges::count(name, "eta") > 0 && is_whole_within(column, 14, 110))) return false;
  const bool is_at_an_occasion = name.size() > 1 && kAges.is_in({name[0]}) && kOccasions.is_in({name[1]});
  return !kThings.is_in(name) || names_a_person(name) || is_at_an_occasion;
}

/// M and F, or the like in another language, and perhaps a level for all others.
bool are_initials_of_sexes(const Words& levels, const Words& name) {
  static const Vocabulary kPairs("m+f m+w m+v m+k h+f м+ж");
  static const Vocabulary kOthers("d x u o other unknown");
  // Daily, weekly and monthly.
  static const Vocabulary kOtherScales("freq* period* interval cycle");
  const auto others = std::ranges::count_if(levels, [](const std::string& level) { return kOthers.is_in({level}); });
  return std::ssize(levels) - others == 2 && kPairs.is_in(levels) && !kOtherScales.is_in(name);
}

const std::vector<Signs>& protected_signs() {
  // A spouse's income is money, and not a marital status.
  static const Vocabulary kMoney(
      "income salary earnings expense* cost costs spend* insurance einkommen ausgaben kosten revenu* dépenses frais "
      "assurance ingreso* gastos seguro reddito spese renda despesas inkomen dochód wydatki доход расходы");
  static const std::vector<Signs> kSigns{
      {"sex",
       Vocabulary("sex gender male female woman mrs transgender nonbinary geschlecht anrede frau weiblich männlich "
                  "maennlich sexe civilité homme femme sexo género hombre mujer homem mulher sesso genere uomo donna "
                  "geslacht vrouw płeć kobieta mężczyzna пол"),
       Vocabulary("male female man woman men women mr mrs mme mlle monsieur madame männlich weiblich maennlich mann "
                  "frau herr homme femme masculin "
                  "féminin hombre mujer masculino femenino feminino homem mulher uomo donna maschio femmina maschile "
                  "femminile vrouw mężczyzna kobieta муж* жен*"),
       2,
       {},
       Vocabulary("man men women mr mann herr")},
      // Two levels would take colours for races.
      {"race or ethnicity",
       Vocabulary("race ethni* hispanic latino caucasian asian african+american minority caste indigenous rasse "
                  "hautfarbe raza etnia razza raça etniciteit rasa раса"),
       Vocabulary("white black asian hispanic latino caucasian african indian"), 3,
       Vocabulary("time distance length lap laps pace speed track result position color colour list box friday cuisine "
                  "food market interest stake"),
       Vocabulary("black white nonwhite")},
      {"marital status",
       Vocabulary(
           "marital* married unmarried marriage spouse divorced widow* husband wife personal+status civil+status "
           "family+status familienstand zivilstand verheiratet "
           "matrimonial* marié état+civil situation+familiale estado+civil casado stato+civile coniugato sposato "
           "burgerlijke gehuwd stan+cywilny семейное"),
       Vocabulary(
           "married unmarried single divorced widow* separated husband wife ledig verheiratet geschieden "
           "verwitwet célibataire marié* divorcé veuf solter* casad* divorciad* viud* solteir* viúv* celibe nubile "
           "coniugat* sposat* vedov* gehuwd ongehuwd gescheiden żonaty zamężna kawaler холост женат замужем"),
       2, kMoney},
      {"national origin",
       Vocabulary(
           "nationalit* citizen* native foreign foreigner immigra* migrant mother+tongue migrationshintergrund "
           "muttersprache langue+maternelle lengua+materna madrelingua allochto* geboorteland geboorteplaats "
           "moedertaal cudzoziem* birthplace birth+place birth+country "
           "origin+country national+origin staatsangehörig* staatsangehoerig* staatsbürger* herkunft herkunftsland "
           "geburtsort geburtsland ausländer* auslaender* gastarbeiter étranger nacionalidad* extranjero "
           "estrangeiro nazionalità cittadinanza straniero narodowość obywatelstwo гражданство национальность"),
       {},
       2,
       Vocabulary("currency exchange transaction* transfer* payment* trade income asset* sales app")},
      {"religion",
       Vocabulary("religi* muslim jewish hindu catholic konfession geloof wyznanie религия вероисповедание"),
       Vocabulary("christian muslim jewish hindu buddhist catholic protestant sikh katholisch evangelisch catholique "
                  "musulman* católic* cattolic*")},
      {"disability",
       Vocabulary("disabilit* disabled handicap* *behindert *behinderung discapacidad deficiência invalidité "
                  "invalidità invalidez disabilità "
                  "niepełnosprawn* инвалид*"),
       {},
       2,
       kMoney},
      {"pregnancy", Vocabulary("pregnan* maternity maternité maternidad* maternità mutterschutz schwanger* grossesse* "
                               "enceinte embaraz* gravidanz* gravidez zwanger* ciąża беремен*")},
      {"sexual orientation", Vocabulary("sexual sexuality lgbt* gay lesbian homosexual bisexual sexuelle sessuale"),
       Vocabulary("heterosexual homosexual bisexual gay lesbian")},
      {"veteran status", Vocabulary("veteran veterans veterano")},
      {"a person's family",
       Vocabulary(
           "dependents dependants children kids family+size family+member* fam+members household+size people+liable "
           "persone+carico osob*+utrzymaniu kinder kinderzahl unterhalt* enfants "
           "personnes+charge hijos dependientes personas+cargo figli filhos dependentes kinderen dzieci дети детей "
           "иждивен*"),
       {},
       2,
       kMoney},
  };
  return kSigns;
}

std::optional<Attribute> protected_attribute(const Column& column, const Words& name) {
  const auto by = [](std::string_view sign, std::string_view kind) {
    return Attribute{fmt::format("{}, by its {}", kind, sign), true};
  };
  if (is_persons_age(column, name)) return by("name", "age");
  for (const Signs& signs : protected_signs()) {
    const bool is_named = signs.names.is_in(name) || (column.counts.size() <= 2 && signs.flags.is_in(name));
    if (is_named && !signs.unless.is_in(name)) return by("name", signs.kind);
  }
  if (column.levels.size() > AttributeLimits::kMostLevels) return std::nullopt;
  const Words levels = words_in(fmt::format("{}", fmt::join(column.levels, " ")));
  for (const Signs& signs : protected_signs()) {
    if (signs.levels.count_in(levels) >= signs.least_levels) return by("levels", signs.kind);
  }
  if (levels.size() == column.levels.size() && are_initials_of_sexes(levels, name)) return by("levels", "sex");
  return std::nullopt;
}

bool is_postcode(const Column& column, const Words& name) {
  static const Vocabulary kNames("zip zipcode postcode postal postale postalcode plz postleitzahl cep pocztowy");
  // The Italian one is also an upper limit.
  return kNames.is_in(name) ||
         (name == Words{"cap"} && (column.number == nullptr || is_whole_within(column, 10, 99999)));
}

bool is_named_as_id(const Column& column, const Words& name) {
  static const Vocabulary kNames(
      "id uuid guid ssn iban identifier identifiant identificador identificativo loanid unnamed pesel cpf nif bsn "
      "codice+fiscale");
  static const Vocabulary kPapers("verif* valid* check* document* proof provided type");
  static const Vocabulary kNumbers("number no nr nbr num nummer numéro numer codice código номер");
  if (kNames.is_in(name)) return !kPapers.is_in(name) || name.back() == "id";
  // The Spanish one is also the Polish for days.
  if (std::ranges::count(name, "dni") > 0)
    return column.number == nullptr ? name.size() == 1 : column.number->ordinary_high > 1e6;
  return name.size() == 2 && names_a_person(name) && kNumbers.is_in(name);
}

std::optional<Attribute> identifier(const Column& column, const Words& name) {
  static const Vocabulary kLastWords("number no nr num key index row ref *nummer numéro numer номер");
  if (column.counts.size() > 2 && is_postcode(column, name))
    return Attribute{"a postcode, by its name", false, Column::Label::postcode};
  if (column.counts.size() > 2 && is_named_as_id(column, name))
    return Attribute{"an id, by its name", false, Column::Label::id};
  const std::size_t rows = column.ordinary_rows();
  if (column.counts.size() < rows || rows < AttributeLimits::kLeastUniqueRows) return std::nullopt;
  const Number* number = column.number;
  if (number != nullptr && !number->whole) return std::nullopt;
  const bool is_named = name.empty() || kLastWords.is_in({name.back()}) || name.front() == "numero";
  if (number != nullptr && !is_named &&
      number->range() > AttributeLimits::kSparsestCount * static_cast<double>(column.cells.size()))
    return std::nullopt;
  return Attribute{"an id, since no two rows share a value", false, Column::Label::id};
}

/// A level with 9 for each digit, and "m" for a month's name: "99 m 9999".
std::string shape_of(std::string_view level) {
  static const Vocabulary kMonths(
      "jan* feb* mar* apr* may jun* jul* aug* sep* oct* nov* dec* mai okt* dez* fév* avr* juin "
      "juil* août ene* abr* mayo ago* dic* gen* mag* giu* lug* set* ott* out* mei");
  std::string shape;
  while (!level.empty()) {
    const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0 || byte >= 0x80; };
    const auto letters = static_cast<std::size_t>(std::ranges::find_if_not(level, is_letter) - level.begin());
    if (letters == 0) {
      shape += std::isdigit(static_cast<unsigned char>(level.front())) != 0 ? '9' : level.front();
    } else {
      shape += kMonths.is_in(words_in(level.substr(0, letters))) ? "m" : level.substr(0, letters);
    }
    level.remove_prefix(std::max<std::size_t>(letters, 1));
  }
  return shape;
}

bool is_written_date(const std::string& level) {
  std::string shape = shape_of(level);
  // A time of day may follow, or stand alone.
  if (const std::size_t time = shape.find("9:99"); time != std::string::npos) {
    shape.erase(time);
    shape.erase(shape.find_last_not_of('9') + 1);
    if (shape.empty()) return true;
    shape.pop_back();
  }
  const bool has_year = level.starts_with("19") || level.starts_with("20");
  if (shape == "9999-99") return has_year && level.substr(5) <= "12";
  if (shape == "9999Q9" || shape == "9999-Q9") return has_year;
  if (shape.find_first_not_of("9m-/., ") != std::string::npos || shape.find("99") == std::string::npos) return false;
  if (std::ranges::count(shape, 'm') > 0) return std::ranges::count(shape, 'm') == 1;
  const std::size_t first = shape.find_first_not_of('9');
  const auto marks = std::ranges::count_if(shape, [](char each) { return each != '9'; });
  return marks == 2 && first > 0 && std::ranges::count(shape, shape[first]) == 2 && shape.ends_with("99") &&
         shape[first] != ',' && shape[first] != ' ' && (shape[first] != '.' || shape.size() >= 8);
}

bool is_month_or_weekday(const std::string& level) {
  static const Vocabulary kNames(
      "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september "
      "october november december januar februar märz mai juni juli oktober dezember janvier février mars avril juin "
      "juillet août septembre octobre novembre décembre enero febrero marzo abril mayo junio julio agosto septiembre "
      "octubre noviembre diciembre gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre janeiro "
      "fevereiro março maio junho julho setembro outubro novembro dezembro januari februari maart mei augustus styczeń "
      "luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień январь февраль март "
      "апрель май июнь июль август сентябрь октябрь ноябрь декабрь "
      "mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday montag "
      "dienstag mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes "
      "martes miércoles jueves viernes sábado domingo lunedì martedì mercoledì giovedì venerdì sabato domenica "
      "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag poniedziałek wtorek środa czwartek piątek sobota "
      "niedziela понедельник вторник среда четверг пятница суббота воскресенье");
  const Words words = words_in(level);
  return words.size() == 1 && kNames.is_in(words);
}

std::optional<Attribute> date(const Column& column, const Words& name) {
  static const Vocabulary kNames("date datetime timestamp *datum zeitstempel horodatage fecha дата");
  // These are also words for a duration, or for any data.
  static const Vocabulary kYears(
      "year yr vintage *jahr année año anno ano *jaar rok год since seit depuis desde sinds dal");
  static const Vocabulary kMoments("time ts at epoch data zeit");
  static const Vocabulary kAmounts("to+date since until amount balance");
  if (column.counts.size() > 2 && kNames.is_in(name) && !kAmounts.is_in(name)) return Attribute{"a date, by its name"};
  const auto is_day = [](const ValueCount& count) {
    const auto day = static_cast<int>(count.value);
    return day % 100 >= 1 && day % 100 <= 31 && day / 100 % 100 >= 1 && day / 100 % 100 <= 12;
  };
  const auto is_epoch = [&](double in_a_second) {
    return is_whole_within(column, 3e8 * in_a_second, 4e9 * in_a_second);
  };
  const bool is_date =
      column.number == nullptr
          ? std::ranges::all_of(column.counts,
                                [&](const ValueCount& count) {
                                  const std::string& level = column.levels[static_cast<std::size_t>(count.value)];
                                  return is_written_date(level) || is_month_or_weekday(level);
                                })
          : (kYears.is_in(name) && is_whole_within(column, 1800, 2100)) ||
                (kMoments.is_in(name) && std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9}, is_epoch)) ||
                (is_whole_within(column, 19000101, 21001231) && std::ranges::all_of(column.counts, is_day));
  return is_date && column.counts.size() > 1 ? std::optional(Attribute{"a date, by its values"}) : std::nullopt;
}

std::optional<Attribute> past_record(Words name) {
  static const Vocabulary kNames(
      "ever history historic* previous* prev prior priors former past lag lagged ago derog* bankrupt* foreclos* "
      "defaults "
      "defaulted chargeoff* writeoff* missed times+late default+file public+record* incident*+passé* *historie "
      "vorherig* bisherig* früher* vorjahr* vormonat* "
      "insolvenz* mahnungen historique antérieur* précédent* antécédent* faillite* impayés historial anterior* previo* "
      "previa* quiebra* impagos storico precedent* pregress* falliment* falência* *geschiedenis vorig* eerder* "
      "faillissement* historia poprzedni* история предыдущ* прошл*");
  static const Vocabulary kArrears("late default");
  static const Vocabulary kDelinquency("delinq*");
  static const Vocabulary kStanding("now current* open amount amnt amt balance bal days");
  static const Vocabulary kOverYears("years yrs yr y");
  static const Vocabulary kTallies("times time number num nb no n count cnt max worst");
  // What is past due can be paid, but how often it was cannot be undone.
  if (std::ranges::count(name, "due") > 0 && !kTallies.is_in(name)) std::erase(name, "past");
  const bool is_past = kNames.is_in(name) || (kArrears.is_in(name) && kOverYears.is_in(name)) ||
                       (kDelinquency.is_in(name) && (kOverYears.is_in(name) || !kStanding.is_in(name)));
  // The time since an event grows by itself.
  static const Vocabulary kWaiting("since seit depuis desde sinds");
  return is_past && !kWaiting.is_in(name) ? std::optional(Attribute{"a record of the past, by its name"})
                                          : std::nullopt;
}

/// Columns whose names differ only in a number that counts months back, or years forward. Only the latest is open.
void find_series(const Survey& survey, std::map<std::size_t, Attribute>& found) {
  static const Vocabulary kPeriodic(
      "month* mon mth week* wk quarter qtr year yr period pay payment* paid repay* bill* balance bal statement stmt "
      "*monat woche quartal *zahlung *rechnung *saldo mois trimestre paiement facture solde mes pago factura mese "
      "pagamento fattura fatura maand betaling miesiąc płatność месяц платеж");
  static const Vocabulary kShort("m t");
  constexpr std::string_view kDigits = "0123456789";
  std::map<std::string, std::map<int, std::size_t>> all;
  for (std::size_t c = 0; c < survey.columns.size(); ++c) {
    const std::string& name = survey.columns[c].name;
    const std::size_t end = name.find_last_of(kDigits) + 1;
    const std::size_t start = end == 0 ? 0 : name.find_last_not_of(kDigits, end - 1) + 1;
    if (end == 0 || end - start > 4 || survey.columns[c].counts.size() <= 2) continue;
    all[name.substr(0, start) + "#" + name.substr(end)].emplace(std::stoi(name.substr(start, end - start)), c);
  }
  for (const auto& [stem, members] : all) {
    const int first = members.begin()->first;
    const int last = members.rbegin()->first;
    // Windows such as 3, 6 and 12 months all end today.
    if (members.size() < AttributeLimits::kShortestSeries || last - first > std::ssize(members)) continue;
    const Words words = words_in(stem);
    const bool are_years = first >= 1990 && last <= 2100;
    if (!are_years && (first > 1 || !(kPeriodic.is_in(words) || (words.size() > 1 && kShort.is_in(words))))) continue;
    const std::size_t latest = members.at(are_years ? last : first);
    for (const auto& [number, c] : members) {
      if (c != latest) found.emplace(c, Attribute{fmt::format("a period before \"{}\"", survey.columns[latest].name)});
    }
  }
}

}  // namespace

std::string protection_of(const Column& column) {
  return protected_attribute(column, words_of_name(column.name)).value_or(Attribute{}).evidence;
}

void find_fixed_attributes(Survey& survey) {
  std::map<std::size_t, Attribute> found;
  for (std::size_t c = 0; c < survey.columns.size(); ++c) {
    const Column& column = survey.columns[c];
    if (column.is_derived) continue;
    const Words name = words_of_name(column.name);
    auto attribute = protected_attribute(column, name);
    if (!attribute) attribute = date(column, name);
    if (!attribute) attribute = identifier(column, name);
    if (!attribute) attribute = past_record(name);
    if (attribute) found.emplace(c, std::move(*attribute));
  }
  find_series(survey, found);

  // If nothing else could change, as in a forecast from earlier values, only the protected attributes stay.
  bool is_any_open = false;
  for (std::size_t c = 0; c < survey.columns.size(); ++c) {
    const Column& column = survey.columns[c];
    const bool is_allowed = std::ranges::count(survey.stated.frozen, column.name) == 0;
    is_any_open = is_any_open || (!found.contains(c) && is_allowed && !column.is_derived && column.counts.size() > 1);
  }
  for (auto& [c, attribute] : found) {
    if (!is_any_open && !attribute.is_protected) continue;
    Column& column = survey.columns[c];
    column.is_frozen = true;
    column.label = attribute.label;
    survey.found.frozen.push_back(column.name);
    survey.found.inferred[mark_of("frozen", column.name)] = std::move(attribute.evidence);
  }
}

}  // namespace elsewise::suggest

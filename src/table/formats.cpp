#include "table/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include "elsewise/error.h"
#include "table/names.h"
#include "table/system.h"

namespace elsewise {
namespace {

using namespace std::string_view_literals;

/// Only so much of a file is looked at.
constexpr std::size_t kSignatureBytes = 1U << 16U;

/// A file has a signature if it starts with `start`, and has `later` anywhere in its first bytes.
struct Magic {
  enum class Of : std::uint8_t {
    nothing,
    bytes,  ///< The file must hold control characters, so that no header such as x^2 is taken for a signature.
    text,   ///< `start` is in lower case and without spaces, and comes after any comments.
    name,   ///< Like bytes, but `start` is the end of the file's name. For formats that hide in a compressed file.
  };
  Of of = Of::nothing;
  std::string_view start{};
  std::string_view later{};
};

constexpr Magic in_bytes(std::string_view start, std::string_view later = "") {
  return {Magic::Of::bytes, start, later};
}
constexpr Magic in_text(std::string_view start, std::string_view later = "") { return {Magic::Of::text, start, later}; }
constexpr Magic in_name(std::string_view ending) { return {Magic::Of::name, ending}; }

/// A set of Contents.
using Contents = unsigned;
constexpr Contents only(Content content) { return 1U << static_cast<unsigned>(content); }
constexpr Contents kAsTable = only(Content::table);
constexpr Contents kAsModel = only(Content::model);
constexpr Contents kAsAnything = ~0U;

/// What to do with a file, if it was given as one of these. Otherwise it is the wrong file.
struct Remedy {
  Contents given_as = 0;
  std::string_view words{};
};

constexpr Remedy kUnpack{kAsAnything, "unpack it first"};
constexpr Remedy kUnpackOrLoad{kAsAnything,
                               "unpack it first, or if joblib wrote it, load it and pass the object to "
                               "the Python package"};
constexpr Remedy kLoadObject{kAsTable | kAsModel,
                             "it can run code, so load it yourself, and pass the object to the "
                             "Python package, whose Explainer.save_model writes a model for the command"};
constexpr Remedy kSaveSheet{kAsTable,
                            "save the sheet as CSV UTF-8, or as .xlsx without a password for the `elsewise` command "
                            "that pip installs"};
constexpr Remedy kReadJson{kAsTable,
                           "read it with pandas.read_json, and save it as CSV or pass it to the Python package"};
constexpr Remedy kReadSas{kAsTable, "save it as CSV with PROC EXPORT, or read it with pandas.read_sas"};
constexpr Remedy kToOnnx{kAsModel, "export it to ONNX, or load it yourself and pass it to the Python package"};
constexpr Remedy kSaveXgboost{kAsModel, R"(save the booster with save_model("model.json"))"};
constexpr Remedy kSaveCatboost{kAsModel, R"(save it with save_model(path, format="json", pool=...))"};

struct KnownFormat {
  std::string_view name;
  std::array<Magic, 6> signatures;
  Remedy remedy{};
  Contents read_as = 0;
  std::string_view kind{};  ///< See convertible_kind.
};

/// The first that fits is the file's.
constexpr auto kKnownFormats = std::to_array<KnownFormat>({
    // Models
    {"an ONNX model, or another protocol buffer", {in_bytes("\x08")}, {}, kAsModel},
    {"an XGBoost model", {in_bytes("{L")}, {}, kAsModel},
    {"a LightGBM model", {in_text("treeversion=v", "num_class=")}, {}, kAsModel},
    {"a PMML model",
     {in_text("<", "<PMML"), in_text("<", ":PMML")},
     {kAsModel, "export the model that it was made from to ONNX, or pass that to the Python package"}},
    {"a text dump of XGBoost's trees",
     {in_text("booster[0]:"), in_text("0:[", "yes="), in_text(R"(["0:[)")},
     kSaveXgboost},
    {"a JSON dump of XGBoost's trees",
     {in_text(R"([{"nodeid":0,"depth")"), in_text(R"({"nodeid":0,"depth")"), in_text(R"(["{\"nodeid\")")},
     kSaveXgboost},
    {"XGBoost's settings, from save_config", {in_text(R"({"learner":{"generic_param")")}, kSaveXgboost},
    {"LightGBM's JSON dump, from dump_model",
     {in_text(R"({"name":"tree","version")"), in_text("{", R"("tree_structure":)")},
     {kAsModel, R"(save the booster with save_model("model.txt"))"}},
    {"CatBoost's binary form", {in_bytes("CBM1")}, kSaveCatboost},
    {"a CatBoost model as source code",
     {in_text("classcatboost_model(object):"), in_text("/*modeldata*/")},
     kSaveCatboost},
    {"an MLflow model's description",
     {in_text("artifact_path:", "flavors:"), in_text("flavors:")},
     {kAsModel, "load the model with mlflow, and pass it to the Python package"}},
    {"a PyTorch file", {in_bytes("PK\3\4", "/data.pkl")}, kToOnnx},
    {"a Keras model", {in_bytes("PK\3\4", "keras_version")}, kToOnnx},
    {"an H2O MOJO", {in_bytes("PK\3\4", "model.ini")}, kToOnnx},
    // Tables
    {"an Excel workbook",
     {in_bytes("PK\3\4", "xl/workbook"), in_bytes("PK\3\4", "xl/worksheets/"), in_bytes("PK\3\4", "xl/sharedStrings")},
     {kAsTable, "save the sheet as CSV UTF-8"},
     {},
     "xlsx"},
    {"an Excel workbook, or another Office file", {in_bytes("\xD0\xCF\x11\xE0")}, kSaveSheet},
    {"an OpenDocument workbook", {in_bytes("PK\3\4", "opendocument.spreadsheet")}, kSaveSheet},
    {"a SAS table (sas7bdat)", {in_bytes("\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81"sv)}, kReadSas},
    {"a SAS transport file (XPORT)", {in_text("headerrecord*******lib")}, kReadSas},
    {"a SAS transport file (CPORT)",
     {in_text("**compressed**")},
     {kAsTable, "open it with PROC CIMPORT, and save it as CSV with PROC EXPORT"}},
    {"a Stata table",
     {in_text("<stata_dta>"), in_bytes("q\2\1"), in_bytes("r\2\1"), in_bytes("s\2\1"), in_bytes("r\1\1"),
      in_name(".dta")},
     {kAsTable, "save it as CSV with `export delimited`, or read it with pandas.read_stata"}},
    {"an SPSS table",
     {in_bytes("$FL2"), in_bytes("$FL3"), in_text("", "ASCII SPSS PORT FILE")},
     {kAsTable, "save it as CSV in SPSS, or read it with pandas.read_spss"}},
    {"an R data file",
     {in_bytes("RDX"), in_bytes("X\n\0\0\0"sv), in_name(".rds"), in_name(".rdata"), in_name(".rda")},
     {kAsTable | kAsModel, "in R, save a table with write.csv, and a booster with xgb.save or lgb.save"}},
    {"an ARFF table",
     {in_text("@relation")},
     {kAsTable, "save it as CSV in Weka, or read it with scipy.io.arff.loadarff"}},
    {"a Parquet file", {in_bytes("PAR1")}, {}, {}, "parquet"},
    {"an Arrow or Feather file", {in_bytes("ARROW1"), in_bytes("FEA1")}},
    {"an ORC file", {in_bytes("ORC")}},
    {"an Avro file", {in_bytes("Obj\1")}},
    {"a NumPy file", {in_bytes("\x93NUMPY"), in_bytes("PK\3\4", ".npy")}},
    {"a MATLAB file", {in_bytes("MATLAB ")}},
    {"a SQLite database", {in_bytes("SQLite format 3")}},
    {"an Access database", {in_bytes("\0\1\0\0Standard "sv)}},
    {"a booster's binary form of its data", {in_bytes("\x01\xAB\xFF\xFF"), in_bytes("______LightGBM_Binary")}},
    // Either
    {"a joblib file", {in_bytes("\x80", "joblib.numpy_pickle"), in_name(".joblib")}, kLoadObject},
    {"a pickle",
     {in_bytes("\x80\2"), in_bytes("\x80\3"), in_bytes("\x80\4"), in_bytes("\x80\5"),
      in_text("ccopy_reg_reconstructor")},
     kLoadObject},
    {"an HDF5 file", {in_bytes("\x89HDF")}, kToOnnx},
    {"compressed with gzip", {in_bytes("\x1F\x8B")}, kUnpackOrLoad, {}, "gz"},
    {"compressed with bzip2", {in_bytes("BZh")}, kUnpackOrLoad, {}, "bz2"},
    {"compressed with xz or LZMA", {in_bytes("\xFD\x37zXZ"), in_bytes("]\0\0"sv)}, kUnpackOrLoad, {}, "xz"},
    {"compressed with LZ4", {in_bytes("\x04\"M\x18")}, kUnpackOrLoad},
    {"compressed with zlib", {in_bytes("x\x01"), in_bytes("x^"), in_bytes("x\x9C"), in_bytes("x\xDA")}, kUnpackOrLoad},
    {"compressed with Zstandard", {in_bytes("(\xB5/\xFD")}, kUnpack, {}, "zst"},
    {"a Word document", {in_bytes("PK\3\4", "word/")}},
    {"a ZIP archive", {in_bytes("PK\3\4")}, kUnpack, {}, "zip"},
    {"a 7-Zip or RAR archive", {in_bytes("7z\xBC\xAF"), in_bytes("Rar!")}, kUnpack},
    {"a tar archive", {in_bytes("", "\0ustar"sv)}, kUnpack},
    // Before XGBoost 1.0, only the booster's name tells it.
    {"XGBoost's old binary form",
     {in_bytes("binf"), in_bytes("", "\6\0\0\0\0\0\0\0gbtree"sv), in_bytes("", "\x08\0\0\0\0\0\0\0gblinear"sv)},
     {kAsModel, R"(load it with an XGBoost before 3.1, and save it with save_model("model.json"))"}},
    // Documents. A template may be any text.
    {"a PDF document", {in_bytes("%PDF-")}},
    {"a pointer of Git LFS", {in_text("versionhttps://git-lfs")}, {kAsAnything, "fetch the file with `git lfs pull`"}},
    {"rich text (RTF)", {in_text(R"({\rtf)")}, {kAsAnything, "save it as plain text"}, only(Content::letter_template)},
    {"an HTML page",
     {in_text("<!doctypehtml"), in_text("<html"), in_text("<table", "<tr")},
     {kAsTable, "read its table with pandas.read_html, and save that as CSV"},
     only(Content::letter_template)},
    {"XML",
     {in_text("<?xml"), in_text("<", "xmlns"), in_text("<", "\n</")},
     {kAsTable, "read it with pandas.read_xml, and save it as CSV or pass it to the Python package"},
     only(Content::letter_template)},
    {"JSON lines",
     {in_text(R"({")", "}\n{\""), in_text(R"({")", "}\r\n{\"")},
     kReadJson,
     only(Content::letter_template)},
    {"a table in JSON",
     {in_text(R"([{")", R"(":)"), in_text(R"({"columns":[)", R"("data":[[)"), in_text(R"({"schema":{"fields")")},
     kReadJson,
     only(Content::letter_template)},
    // TOML's [[link]] starts so too.
    {"a table in JSON", {in_text("[[", "],[")}, kReadJson, only(Content::rules) | only(Content::letter_template)},
    {"JSON",
     {in_text(R"({")", R"(":)")},
     kReadJson,
     kAsModel | only(Content::json_answers) | only(Content::letter_template)},
});

/// In the order of Content: what was wanted, and what to do where the format has no remedy of its own.
constexpr auto kWanted = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"a CSV table", "save a table as CSV UTF-8, or pass it to the Python package as a DataFrame"},
    {"a model that can be read",
     "give ONNX, a model file, or what the save_model of XGBoost, LightGBM or CatBoost writes"},
    {"rules", "write them as plain text, in TOML"},
    {"saved answers", "give the .json or .csv file that `explain` wrote"},
    {"a letter's template", "write it as plain text or HTML"},
});

bool is_control(unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); }

/// The first characters in lower case, without spaces and comments. Only visible ASCII is kept, which also drops a
/// byte-order mark and the zeros of UTF-16.
std::string opening_text(std::string_view head) {
  constexpr std::size_t kEnough = 40;
  std::string text;
  bool is_comment = false;
  for (const char byte : head) {
    if (text.size() == kEnough) break;
    is_comment = byte != '\n' && byte != '\r' && (is_comment || (text.empty() && (byte == '%' || byte == '#')));
    if (!is_comment && byte > ' ' && byte <= '~') text += byte;
  }
  return folded(text);
}

/// Null if the format is not known.
const KnownFormat* known_format(const std::filesystem::path& path, std::string_view bytes) {
  const std::string_view head = bytes.substr(0, kSignatureBytes);
  const bool is_binary = std::ranges::any_of(head, is_control);
  const std::string text = opening_text(head);
  const std::string ending = folded(utf8(path.extension()));
  const auto fits = [&](const Magic& magic) {
    const bool starts_so = (magic.of == Magic::Of::bytes && is_binary && head.starts_with(magic.start)) ||
                           (magic.of == Magic::Of::text && text.starts_with(magic.start)) ||
                           (magic.of == Magic::Of::name && is_binary && ending == magic.start);
    return starts_so && head.find(magic.later) != std::string_view::npos;
  };
  const auto* format = std::ranges::find_if(
      kKnownFormats, [&](const KnownFormat& known) { return std::ranges::any_of(known.signatures, fits); });
  return format == kKnownFormats.end() ? nullptr : format;
}

}  // namespace

void refuse_other_formats(const std::filesystem::path& path, std::string_view bytes, Content wanted) {
  const KnownFormat* format = known_format(path, bytes);
  if (format == nullptr || (format->read_as & only(wanted)) != 0) return;
  const auto& [content, general_remedy] = kWanted.at(static_cast<std::size_t>(wanted));
  const bool is_convertible = wanted == Content::table && !format->kind.empty();
  throw InputError(fmt::format(
      "{}: this is {}, not {}; {}{}", utf8(path), format->name, content,
      (format->remedy.given_as & only(wanted)) != 0 ? format->remedy.words : general_remedy,
      is_convertible
          ? ". The `elsewise` command that pip installs reads such a table, though not from a pipe or an archive"
          : ""));
}

std::string convertible_kind(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return "";
  std::string head(kSignatureBytes, '\0');
  head.resize(
      static_cast<std::size_t>(std::ifstream(path, std::ios::binary).read(head.data(), kSignatureBytes).gcount()));
  const KnownFormat* format = known_format(path, head);
  return std::string(format == nullptr ? "" : format->kind);
}

}  // namespace elsewise

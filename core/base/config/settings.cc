#include "core/base/config/settings.h"

#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/config/key_error.h"
#include "core/base/config/unknown_key.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr double kLargestExactInteger = 0x1p53;

std::string Show(const Json& value) {
  if (value.is_object()) return "a section";
  if (value.is_null()) return "nothing";
  if (value.is_string()) return Quoted(value.get<std::string>());
  return value.is_array() ? Quoted(value.dump()) : value.dump();
}

std::string Expect(std::string_view noun, const Bounds& bounds) {
  if (std::isinf(bounds.low)) return std::string(noun);
  if (std::isinf(bounds.high)) {
    return absl::StrFormat("%s %s %.10g", noun, bounds.excludes_low ? "above" : "of at least",
                           bounds.low);
  }
  return absl::StrFormat("%s in %s%.10g, %.10g]", noun, bounds.excludes_low ? "(" : "[", bounds.low,
                         bounds.high);
}

// Python and YAML 1.1 both allow 10_000.
std::string Digits(const Json& value) {
  return absl::StrReplaceAll(value.is_string() ? value.get<std::string>() : value.dump(),
                             {{"_", ""}});
}

std::optional<double> ToNumber(const Json& value, const Bounds& bounds) {
  double number = 0;
  if (!absl::SimpleAtod(Digits(value), &number) || !std::isfinite(number) || number < bounds.low ||
      number > bounds.high || (bounds.excludes_low && number == bounds.low)) {
    return std::nullopt;
  }
  return number;
}

template <typename T>
std::optional<T> ToInteger(const Json& value, const Bounds& bounds) {
  const std::optional<double> number = ToNumber(value, bounds);
  if (!number) return std::nullopt;
  if (T integer = 0; absl::SimpleAtoi(Digits(value), &integer)) return integer;
  if (*number != std::round(*number) || std::abs(*number) >= kLargestExactInteger ||
      !std::in_range<T>(std::llround(*number))) {
    return std::nullopt;
  }
  return static_cast<T>(*number);
}

std::optional<std::string> ToText(const Json& value) {
  if (value.is_number_integer()) return value.dump();
  if (!value.is_string()) return std::nullopt;
  std::string text = value;
  if (text.empty() || std::ranges::any_of(text, absl::ascii_iscntrl)) return std::nullopt;
  return text;
}

}  // namespace

Settings::Settings(SettingsReader* reader, const Json* given, std::string key, std::string pointer)
    : reader_(reader), given_(given), key_(std::move(key)), pointer_(std::move(pointer)) {}

const Json* Settings::Find(std::string_view key) const {
  if (given_ == nullptr) return nullptr;
  const auto found = given_->find(key);
  return found == given_->end() ? nullptr : &*found;
}

Json& Settings::Resolved() { return (*reader_->resolved_)[Json::json_pointer(pointer_)]; }

bool Settings::Has(std::string_view key) const { return Find(key) != nullptr; }

bool Settings::HasWord(std::string_view key) const {
  return Has(key) && Find(key)->is_string() && !ToNumber(*Find(key), {});
}

void Settings::Reject(std::string_view key, std::string_view problem) {
  reader_->rejection_.Update(KeyError(key.empty() ? key_ : ChildKey(key_, key), problem));
}

void Settings::Abandon(std::string_view key, std::string_view problem) {
  reader_->bad_value_.Update(KeyError(ChildKey(key_, key), problem));
}

template <typename T, typename Parse>
T Settings::Read(std::string_view key, const std::optional<T>& fallback, const T& stand_in,
                 std::string_view expected, Parse parse) {
  std::optional<T> value = fallback;
  if (const Json* given = Find(key)) {
    // Often an unset shell variable, or rows of a map that YAML took for comments.
    value = given->is_null() ? std::nullopt : parse(*given);
    if (!value) {
      reader_->bad_value_.Update(KeyError(
          ChildKey(key_, key), absl::StrCat("expected ", expected, ", got ", Show(*given))));
    }
  } else if (!value) {
    Reject(key, absl::StrCat("missing; expected ", expected));
  }
  T result = value.value_or(fallback.value_or(stand_in));
  Resolved()[key] = result;
  return result;
}

template <typename T, typename Parse>
std::vector<T> Settings::ReadList(std::string_view key, const std::vector<T>& fallback,
                                  std::string_view expected, Parse parse) {
  using List = std::vector<T>;
  return Read<List>(key, fallback, {}, expected, [&](const Json& given) -> std::optional<List> {
    if (given.is_object()) return std::nullopt;
    List values;
    for (const Json& element : given) {  // A single value iterates as itself.
      std::optional<T> value = parse(element);
      if (!value) return std::nullopt;
      values.push_back(*std::move(value));
    }
    return values;
  });
}

int Settings::Integer(std::string_view key, std::optional<int> fallback, Bounds bounds) {
  return Read<int>(key, fallback, static_cast<int>(bounds.low), Expect("a whole number", bounds),
                   [&](const Json& given) { return ToInteger<int>(given, bounds); });
}

int64_t Settings::LongInteger(std::string_view key, std::optional<int64_t> fallback,
                              Bounds bounds) {
  return Read<int64_t>(key, fallback, static_cast<int64_t>(bounds.low),
                       Expect("a whole number", bounds),
                       [&](const Json& given) { return ToInteger<int64_t>(given, bounds); });
}

std::optional<int> Settings::IntegerOrAuto(std::string_view key, Bounds bounds) {
  if (!Has(key) || *Find(key) == "auto") {
    Resolved()[key] = "auto";
    return std::nullopt;
  }
  return Read<int>(key, kRequired, static_cast<int>(bounds.low),
                   Expect("auto or a whole number", bounds),
                   [&](const Json& given) { return ToInteger<int>(given, bounds); });
}

double Settings::Number(std::string_view key, std::optional<double> fallback, Bounds bounds) {
  return Read<double>(key, fallback, std::clamp(1.0, bounds.low, bounds.high),
                      Expect("a number", bounds),
                      [&](const Json& given) { return ToNumber(given, bounds); });
}

bool Settings::Flag(std::string_view key, bool fallback) {
  return Read<bool>(key, fallback, fallback, "true or false", [](const Json& given) {
    bool flag = false;
    return absl::SimpleAtob(Digits(given), &flag) ? std::optional(flag) : std::nullopt;
  });
}

std::string Settings::Text(std::string_view key, std::optional<std::string_view> fallback) {
  return Read<std::string>(key, std::optional<std::string>(fallback), "",
                           "one line of text, in quotes if it looks like a number", ToText);
}

std::string Settings::Choice(std::string_view key, std::optional<std::string_view> fallback,
                             const std::vector<std::string>& options) {
  std::string expected = absl::StrCat("one of ", absl::StrJoin(options, ", "));
  if (const auto nearest = HasWord(key) ? Nearest(Digits(*Find(key)), options) : std::nullopt) {
    absl::StrAppend(&expected, " (did you mean ", Quoted(*nearest), "?)");
  }
  return Read<std::string>(key, std::optional<std::string>(fallback), options[0], expected,
                           [&](const Json& given) {
                             const std::optional<std::string> text = ToText(given);
                             return std::ranges::count(options, text) > 0 ? text : std::nullopt;
                           });
}

std::vector<int> Settings::Integers(std::string_view key, const std::vector<int>& fallback,
                                    Bounds bounds) {
  return ReadList(key, fallback, Expect("a list of whole numbers", bounds),
                  [&](const Json& given) { return ToInteger<int>(given, bounds); });
}

std::vector<double> Settings::Numbers(std::string_view key, const std::vector<double>& fallback,
                                      Bounds bounds) {
  return ReadList(key, fallback, Expect("a list of numbers", bounds),
                  [&](const Json& given) { return ToNumber(given, bounds); });
}

std::vector<std::string> Settings::Texts(std::string_view key,
                                         const std::vector<std::string>& fallback) {
  return ReadList(key, fallback, "a list of names", ToText);
}

std::vector<std::string> Settings::Lines(std::string_view key,
                                         const std::vector<std::string>& fallback) {
  using List = std::vector<std::string>;
  return Read<List>(
      key, fallback, {}, "lines of text, after '|' or each in quotes",
      [](const Json& given) -> std::optional<List> {
        List lines;
        for (const Json& block : given) {
          if (given.is_object() || !block.is_string()) return std::nullopt;
          for (const std::string_view line :
               absl::StrSplit(block.get_ref<const std::string&>(), '\n', absl::SkipWhitespace())) {
            lines.emplace_back(absl::StripAsciiWhitespace(line));
          }
        }
        return lines;
      });
}

Interval Settings::Range(std::string_view key, Interval fallback, Bounds bounds) {
  const std::vector<double> ends = ReadList<double>(
      key, {fallback.low, fallback.high}, Expect("a number or [low, high]", bounds),
      [&](const Json& given) { return ToNumber(given, bounds); });
  if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) {
    Reject(key, absl::StrCat("expected a number or [low, high], got ", Show(Json(ends))));
    return fallback;
  }
  if (ends.front() == ends.back()) Resolved()[key] = ends.front();
  return {.low = ends.front(), .high = ends.back()};
}

Settings Settings::Enter(const Json* given, std::string key, std::string pointer) {
  if (given != nullptr && given->is_null()) given = nullptr;
  if (given != nullptr && !given->is_object()) {
    reader_->bad_value_.Update(KeyError(
        key, absl::StrCat("expected a section of 'key: value' lines, got ", Show(*given))));
    given = nullptr;
  }
  Settings section(reader_, given, std::move(key), std::move(pointer));
  if (section.Resolved().is_null()) section.Resolved() = Json::object();
  return section;
}

Settings Settings::Section(std::string_view key) {
  return Enter(Find(key), ChildKey(key_, key), absl::StrCat(pointer_, "/", key));
}

std::vector<Settings> Settings::Sections(std::string_view key, std::string_view fallback) {
  const Json* given = Find(key);
  const std::string list_key = ChildKey(key_, key);
  if (given != nullptr && (!given->is_array() || given->empty())) {
    reader_->bad_value_.Update(
        KeyError(list_key, absl::StrCat("expected a list of sections, got ", Show(*given))));
    given = nullptr;
  }
  if (given == nullptr) {
    given = reader_->fallbacks_.emplace_back(std::make_unique<Json>(Json::parse(fallback))).get();
  }
  Resolved()[key] = Json::array();
  std::vector<Settings> sections;
  sections.reserve(given->size());
  for (size_t i = 0; i < given->size(); ++i) {
    sections.push_back(
        Enter(&(*given)[i], ChildKey(list_key, i), absl::StrCat(pointer_, "/", key, "/", i)));
  }
  return sections;
}

std::string Settings::Opaque(std::string_view key) {
  Settings section = Section(key);
  if (section.given_ != nullptr) section.Resolved() = *section.given_;
  return section.Resolved().dump();
}

SettingsReader::SettingsReader(const Json& given, std::string key)
    : given_(given), key_(std::move(key)), resolved_(std::make_unique<Json>()) {}

SettingsReader::~SettingsReader() = default;

Settings SettingsReader::Root() { return Settings(this, nullptr, "", "").Enter(&given_, key_, ""); }

absl::Status SettingsReader::status() const { return bad_value_.ok() ? rejection_ : bad_value_; }

absl::Status SettingsReader::Finish(const Json* also_known) const {
  absl::Status error = bad_value_;
  Json known = *resolved_;
  if (also_known != nullptr) known.update(*also_known, /*merge_objects=*/true);
  if (error.ok()) error = FindUnknownKey(given_, known, key_);
  error.Update(rejection_);
  return error;
}

}  // namespace roam

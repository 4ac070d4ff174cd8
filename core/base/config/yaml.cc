#include "core/base/config/yaml.h"

#include <algorithm>
#include <cmath>
#include <istream>
#include <optional>
#include <streambuf>
#include <vector>

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

// Aliases count as the copies that they stand for.
constexpr int64_t kMaxExpandedBytes = 64'000'000;
constexpr int64_t kBytesPerNode = 64;
constexpr size_t kMaxKeysInSection = 1000;
constexpr size_t kMaxKeyLength = 200;

Json TypedScalar(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  // "007" stays text, which a numeric setting still accepts.
  if (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) return text;
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (double number = 0; absl::SimpleAtod(text, &number) && std::isfinite(number)) return number;
  return text;
}

// Valid YAML that roam does not accept.
struct Refusal : YAML::ParserException {
  using ParserException::ParserException;
};

// Hands the text to yaml-cpp, and ends it early if that reads too far ahead of its events. Until it
// knows whether a bracket begins a key, it keeps every token, at up to 250 bytes a character.
class BoundedInput final : public std::streambuf {
 public:
  explicit BoundedInput(std::string_view text) : text_(text) {
    setg(text_.data(), text_.data(), text_.data());
  }

  void OnEvent() { marks_ahead_ = 0; }
  bool cut_short() const { return cut_short_; }

 private:
  static constexpr int64_t kMaxMarksAhead = 500'000;
  static constexpr int64_t kChunkBytes = 4096;
  static constexpr std::string_view kMarks = "[]{},:?-&*!'\"\n";  // Each token needs one.

  int_type underflow() override {
    const int64_t size = std::min(kChunkBytes, std::ssize(text_) - (egptr() - eback()));
    if (size > 0 && marks_ahead_ > kMaxMarksAhead) cut_short_ = true;
    if (size == 0 || cut_short_) return traits_type::eof();
    setg(eback(), egptr(), egptr() + size);
    marks_ahead_ +=
        std::count_if(gptr(), egptr(), [](char c) { return absl::StrContains(kMarks, c); });
    return traits_type::to_int_type(*gptr());
  }

  std::string text_;
  int64_t marks_ahead_ = 0;
  bool cut_short_ = false;
};

// Builds the tree from parser events, which show what yaml-cpp's own tree hides: duplicate keys,
// and the true size of aliases. Throws Refusal.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(BoundedInput& input) : input_(input) {}

  ParsedYaml Take() && { return std::move(result_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    AddLeaf(mark, anchor, {.value = nullptr});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!IsUtf8(text))
      Fail(mark, absl::StrCat(Quoted(text), " is not UTF-8; save the file as such"));
    if (ExpectsKey()) {
      SetKey(mark, text);
      return;
    }
    const bool unquoted = tag == "?";
    AddLeaf(mark, anchor,
            {.value = unquoted ? TypedScalar(text) : Json(text),
             .bytes = kBytesPerNode + std::ssize(text)});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Fail(mark, "an alias refers to itself, so it is endlessly nested");
    AddLeaf(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Json::array());
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Json::object());
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Node {
    Json value;
    int64_t bytes = kBytesPerNode;
    int depth = 0;
  };
  struct OpenNode {
    Node node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::string key;
    std::optional<std::string> next_name;
  };

  [[noreturn]] static void Fail(const YAML::Mark& mark, const std::string& problem) {
    throw Refusal(mark, problem);
  }

  bool ExpectsKey() const {
    return !open_.empty() && open_.back().node.value.is_object() && !open_.back().next_name;
  }

  void SetKey(const YAML::Mark& mark, const std::string& name) {
    OpenNode& section = open_.back();
    if (name.size() > kMaxKeyLength)
      Fail(mark, absl::StrCat("the key ", Quoted(name), " is too long"));
    const std::string key = ChildKey(section.key, name);
    if (section.node.value.contains(name)) {
      Fail(mark, absl::StrCat(key, ": duplicate key, first given on line ", result_.lines[key],
                              "; expected each key once"));
    }
    if (section.node.value.size() >= kMaxKeysInSection) Fail(mark, "too many keys in one section");
    result_.lines[key] = mark.line + 1;
    section.next_name = name;
  }

  // Returns the key of the node that starts here.
  std::string Begin(const YAML::Mark& mark, int depth) {
    if (std::ssize(open_) + depth > kMaxNesting) {
      Fail(mark, absl::StrCat("nested too deeply; expected at most ", kMaxNesting, " levels"));
    }
    if (open_.empty()) return "";
    const OpenNode& parent = open_.back();
    if (parent.next_name) return ChildKey(parent.key, *parent.next_name);
    std::string key = ChildKey(parent.key, parent.node.value.size());
    Spend(mark, std::ssize(key));
    result_.lines[key] = mark.line + 1;
    return key;
  }

  void Spend(const YAML::Mark& mark, int64_t bytes) {
    input_.OnEvent();
    spent_bytes_ += bytes;
    if (spent_bytes_ > kMaxExpandedBytes) {
      Fail(mark, "the file is too large once its aliases and nested values are expanded");
    }
  }

  void AddLeaf(const YAML::Mark& mark, YAML::anchor_t anchor, Node node) {
    Begin(mark, node.depth);
    Spend(mark, node.bytes);
    Attach(mark, anchor, std::move(node));
  }

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, Json empty) {
    std::string key = Begin(mark, 1);
    Spend(mark, kBytesPerNode);
    open_.push_back({.node = {.value = std::move(empty), .depth = 1},
                     .mark = mark,
                     .anchor = anchor,
                     .key = std::move(key),
                     .next_name = std::nullopt});
  }

  // `<<: *other` supplies the keys that a section does not have itself.
  static void ApplyMergeKey(Json& section) {
    if (!section.contains("<<") || !section["<<"].is_object()) return;
    const Json other = section["<<"];
    section.erase("<<");
    for (const auto& [name, value] : other.items()) section.emplace(name, Json(value));
  }

  void Close() {
    OpenNode closed = std::move(open_.back());
    open_.pop_back();
    ApplyMergeKey(closed.node.value);
    Attach(closed.mark, closed.anchor, std::move(closed.node));
  }

  void Attach(const YAML::Mark& mark, YAML::anchor_t anchor, Node node) {
    if (ExpectsKey()) Fail(mark, "expected a plain key");
    if (anchor != YAML::NullAnchor) {
      Spend(mark, node.bytes);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      result_.root = std::move(node.value);
      return;
    }
    OpenNode& parent = open_.back();
    parent.node.bytes += node.bytes;
    parent.node.depth = std::max(parent.node.depth, node.depth + 1);
    if (parent.next_name) {
      parent.node.bytes += std::ssize(*parent.next_name);
      parent.node.value[*parent.next_name] = std::move(node.value);
      parent.next_name.reset();
    } else {
      parent.node.value.push_back(std::move(node.value));
    }
  }

  BoundedInput& input_;
  ParsedYaml result_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  int64_t spent_bytes_ = 0;
};

// The causes of a syntax error that cannot be seen. The error may come lines after a no-break
// space.
std::string BlankAdvice(std::string_view text, std::string_view line) {
  if (line.starts_with('\t')) return "; indent with spaces, not tabs";
  const size_t found = text.find("\u00A0");
  if (found == std::string_view::npos) return "";
  return absl::StrCat("; line ", 1 + std::ranges::count(text.substr(0, found), '\n'),
                      " has a no-break space, which YAML does not take for a space");
}

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_object()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [name, child] : value.items()) {
      out << name;
      Emit(child, out);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    const bool one_line = std::ranges::all_of(value, &Json::is_number);
    out << (one_line ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& child : value) Emit(child, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const std::string text = value;
    // YAML 1.1 readers take "no" and "y" for booleans and "007" for a number.
    const bool mistakable = !absl::ascii_isalpha(text[0]) || !TypedScalar(text).is_string();
    if (bool flag = false;
        mistakable || absl::SimpleAtob(text, &flag) || text == "on" || text == "off") {
      out << YAML::DoubleQuoted;
    }
    out << text;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    // They also take "1e-05" for text, but not "1.0e-05".
    std::string text = value.dump();
    if (value.is_number_float() && !absl::StrContains(text, '.')) text.insert(text.find('e'), ".0");
    out << text;
  }
}

}  // namespace

absl::StatusOr<ParsedYaml> ParseYaml(std::string_view text, std::string_view source) {
  // YAML ends a line at a lone carriage return too, but yaml-cpp does not.
  if (!absl::StrContains(text, '\n') && absl::StrContains(text, '\r')) {
    return ParseYaml(absl::StrReplaceAll(text, {{"\r", "\n"}}), source);
  }
  BoundedInput input(text);
  std::istream stream(&input);
  // Any other error may then be of the cut's making.
  const auto too_long = [&] {
    return BadInput(
        source,
        ": nested too deeply, or too many entries within one pair of brackets; expected at most ",
        kMaxNesting, " levels, and a long list or section as indented lines");
  };
  try {
    YAML::Parser parser(stream);
    TreeBuilder builder(input);
    parser.HandleNextDocument(builder);
    if (TreeBuilder next(input);
        parser.HandleNextDocument(next) && !std::move(next).Take().root.is_null()) {
      return BadInput(source, ": expected one YAML document, but a second follows '---'");
    }
    if (input.cut_short()) return too_long();
    return std::move(builder).Take();
  } catch (const Refusal& error) {
    if (input.cut_short()) return too_long();
    return BadInput(source, ":", error.mark.line + 1, ": ", error.msg);
  } catch (const YAML::Exception& error) {
    if (input.cut_short()) return too_long();
    std::string_view line;
    int number = 0;
    for (const std::string_view each : absl::StrSplit(text, '\n')) {
      line = each;
      if (number++ >= error.mark.line) break;
    }
    return BadInput(source, ":", error.mark.line + 1, ": not valid YAML (", error.msg, ") in ",
                    Quoted(line), BlankAdvice(text, line));
  }
}

std::string ToYaml(const Json& root) {
  YAML::Emitter out;
  Emit(root, out);
  return absl::StrCat(out.c_str(), "\n");
}

}  // namespace roam

#include "envserver/domain/cmp_class.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kDefaultBins = 2;

std::vector<CmpSpec> SplitIntoBins(const CmpSpec& whole, int bins) {
  std::vector<CmpSpec> parts = {whole};
  for (size_t p = 0; p < whole.parameters.size(); ++p) {
    const auto& [name, range] = whole.parameters[p];
    if (range.length() == 0 || bins == 1) continue;
    std::vector<CmpSpec> finer;
    for (const CmpSpec& part : parts) {
      for (int bin = 0; bin < bins; ++bin) {
        const auto edge = [&](double i) { return std::lerp(range.low, range.high, i / bins); };
        CmpSpec& added = finer.emplace_back(part);
        added.parameters[p].range = {.low = edge(bin), .high = edge(bin + 1)};
        added.weight /= bins;
        absl::StrAppend(&added.name, " ", name, "=", edge(bin), "..", edge(bin + 1));
      }
    }
    parts = std::move(finer);
  }
  return parts;
}

}  // namespace

CmpClass ReadCmpClass(Settings env, const CmpEntryReader& read_entry, std::string_view usual) {
  CmpClass result;
  std::set<std::string> names;
  std::vector<Settings> entries = env.Sections("cmps", usual);
  for (int i = 0; i < std::ssize(entries); ++i) {
    Settings& entry = entries[i];
    CmpSpec cmp{
        .name = entry.Text("name", entries.size() == 1 ? "default" : absl::StrCat("cmp-", i)),
        .weight = entry.Number("weight", 1, AtLeast(0))};
    if (!names.insert(cmp.name).second) {
      entry.Reject("name",
                   absl::StrCat("expected a unique name, got ", Quoted(cmp.name), " again"));
    }
    read_entry(entry, cmp);

    const int bins = entry.Integer("bins", kDefaultBins, Between(1, kMaxCmps));
    const auto ranged = std::ranges::count_if(
        cmp.parameters, [](const CmpParameter& parameter) { return parameter.range.length() > 0; });
    if (static_cast<double>(result.cmps.size()) + std::pow(bins, ranged) > kMaxCmps) {
      entry.Reject("bins", absl::StrCat("expected at most ", kMaxCmps, " CMPs and bins in all"));
      continue;
    }
    std::ranges::move(SplitIntoBins(cmp, bins), std::back_inserter(result.cmps));
    result.entries.resize(result.cmps.size(), i);
  }
  if (std::ranges::all_of(result.cmps, [](const CmpSpec& cmp) { return cmp.weight == 0; })) {
    env.Reject("cmps", "expected at least one CMP with a weight above 0");
  }
  return result;
}

}  // namespace roam

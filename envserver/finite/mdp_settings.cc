#include "envserver/finite/mdp_settings.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>

#include "core/base/formats/table.h"
#include "core/base/mdp/mdp_files.h"
#include "core/base/mdp/mdp_json.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<FiniteMdp> ReadFromFolder(const ModelFolder& folder, const std::string& file) {
  std::error_code error;
  const fs::path root = fs::canonical(folder.path, error);
  if (error) {
    return BadInput("cannot open the folder of models, ", folder.path.string(), ": ",
                    error.message(), "; --models DIR names another");
  }
  const fs::path path = fs::weakly_canonical(root / file, error);
  if (error) return BadInput("cannot read ", Quoted(file), ": ", error.message());
  if (folder.confined && std::ranges::mismatch(root, path).in1 != root.end()) {
    return BadInput(Quoted(file), " lies outside the folder given by --models");
  }
  if (!fs::exists(path, error)) return UnknownMdp(file);
  if (!fs::is_regular_file(path, error)) return BadInput(Quoted(file), " is not a file");
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadDataFile(path));
  return ParseMdp(bytes, file);
}

}  // namespace

absl::StatusOr<DescribedMdp> ReadMdpSetting(Settings section,
                                            const std::optional<ModelFolder>& models) {
  if (!section.Has("mdp")) {
    return BadInput("missing; expected a name from 'roam tabular list', a file, or a section with ",
                    "transitions");
  }
  if (!section.HasWord("mdp")) {
    ROAM_ASSIGN_OR_RETURN(FiniteMdp mdp, ParseMdpJson(section.Opaque("mdp")));
    return DescribedMdp{.mdp = std::move(mdp)};
  }
  const std::string name = section.Text("mdp", kRequired);
  if (std::optional<DescribedMdp> named = FindMdp(name)) return *std::move(named);
  if (!models) {
    return BadInput(Quoted(name), " is not a named MDP (", Suggestion(name, MdpNames()),
                    "), and this env server opens no files; start it with --models DIR");
  }
  ROAM_ASSIGN_OR_RETURN(FiniteMdp mdp, ReadFromFolder(*models, name));
  return DescribedMdp{.mdp = std::move(mdp)};
}

}  // namespace roam

#include "envserver/mujoco/model_files.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxFileBytes = 1'000'000'000;
constexpr const char* kBuiltInFolder = "/built-in";

// The first numbers of a compiled model.
struct MjbHeader {
  int32_t magic = 0;
  int32_t bytes_of_a_number = 0;
  int32_t sizes = 0;
  int32_t version = 0;
};
constexpr int32_t kMjbMagic = 54321;

MjbHeader HeaderOf(const std::string& content) {
  std::array<char, sizeof(MjbHeader)> bytes{};
  content.copy(bytes.data(), bytes.size());
  return std::bit_cast<MjbHeader>(bytes);
}

absl::StatusOr<ModelPtr> LoadMjb(const fs::path& path, const std::string& content) {
  const MjbHeader header = HeaderOf(content);
  const std::string name = Quoted(path.filename().string());
  if (header.magic == kMjbMagic && header.version != mj_version()) {
    return BadInput(name, " is a compiled model (MJB) from another version of MuJoCo than roam's ",
                    mj_versionString(), "; give the XML that it was compiled from");
  }
  ModelPtr model(mj_loadModelBuffer(content.data(), static_cast<int>(content.size())));
  if (model == nullptr) return BadInput(name, " is damaged, or not a compiled model (MJB)");
  return model;
}

// Compiles a model whose every file comes from `read`, in place of MuJoCo's own access to the disk.
class ModelCompiler {
 public:
  using Reader = std::function<absl::StatusOr<std::string>(const fs::path&)>;

  // `read` gets the paths at or below any of `mounts`.
  ModelCompiler(Reader read, const std::vector<fs::path>& mounts) : read_(std::move(read)) {
    SetUpMujoco();
    mjp_defaultResourceProvider(&provider_);
    provider_.data = this;
    provider_.mount = [](mjResource* /*folder*/) { return 1; };
    provider_.open = [](mjResource* file) { return Of(file).Open(file->name) != nullptr ? 1 : 0; };
    provider_.read = [](mjResource* file, const void** buffer) {
      const std::string& content = *Of(file).Open(file->name);
      *buffer = content.data();
      return static_cast<int>(content.size());
    };
    mj_defaultVFS(&files_);
    for (const fs::path& mount : mounts) mj_mountVFS(&files_, mount.c_str(), &provider_);
  }
  ~ModelCompiler() { mj_deleteVFS(&files_); }
  ModelCompiler(const ModelCompiler&) = delete;
  ModelCompiler& operator=(const ModelCompiler&) = delete;

  absl::StatusOr<std::shared_ptr<const mjModel>> Compile(const fs::path& path) {
    const std::string* content = Open(path);
    if (content == nullptr) return last_refusal_;
    const bool compiled = HeaderOf(*content).magic == kMjbMagic || path.extension() == ".mjb";
    ROAM_ASSIGN_OR_RETURN(ModelPtr model, compiled ? LoadMjb(path, *content) : CompileXml(path));
    // Going on from NaN is not safe. The warning that comes with the reset is what roam watches.
    model->opt.disableflags &= ~mjDSBL_AUTORESET;
    // For its viewer, MuJoCo would clear a flag for every face of every mesh at each step.
    model->vis.global.bvactive = 0;
    return model;
  }

  std::string Hash() const {
    std::set<uint32_t> checksums;
    for (const auto& [path, content] : contents_) checksums.insert(Checksum(content));
    const std::vector ordered(checksums.begin(), checksums.end());
    return absl::StrCat(absl::Hex(Checksum(AsBytes(ordered)), absl::kZeroPad8));
  }

 private:
  static ModelCompiler& Of(const mjResource* file) {
    return *static_cast<ModelCompiler*>(file->provider->data);
  }

  absl::StatusOr<ModelPtr> CompileXml(const fs::path& path) {
    std::array<char, 2048> error{};
    const std::unique_ptr<mjSpec, void (*)(mjSpec*)> spec(
        mj_parseXML(path.c_str(), &files_, error.data(), error.size()), mj_deleteSpec);
    ModelPtr model(spec != nullptr ? mj_compile(spec.get(), &files_) : nullptr);
    if (model == nullptr)
      return Broken(path, spec != nullptr ? mjs_getError(spec.get()) : error.data());
    return model;
  }

  // MuJoCo reads meshes on several threads.
  const std::string* Open(const fs::path& path) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = contents_.find(path); known != contents_.end()) return &known->second;
    absl::StatusOr<std::string> content = Catching("reading", [&] { return read_(path); });
    if (content.ok()) return &(contents_[path] = *std::move(content));
    last_refusal_ = content.status();
    return nullptr;
  }

  absl::Status Broken(const fs::path& path, std::string_view error) const {
    const std::string one_line =
        absl::StrReplaceAll(absl::StripAsciiWhitespace(error), {{"\n", "; "}});
    return BadInput("MuJoCo cannot load ", Quoted(path.filename().string()), ": ", one_line,
                    last_refusal_.ok() || !absl::StrContains(one_line, "opening")
                        ? ""
                        : absl::StrCat(" (", last_refusal_.message(), ")"));
  }

  Reader read_;
  mjpResourceProvider provider_{};
  mjVFS files_{};
  std::mutex mutex_;
  std::map<fs::path, std::string> contents_;
  absl::Status last_refusal_;
};

absl::StatusOr<std::string> ReadBuiltIn(const fs::path& path) {
  static const std::map<std::string_view, std::string_view> kFiles = {
#include "models.inc"
  };
  const auto found = kFiles.find(path.stem().string());
  if (found == kFiles.end()) return BadInput("no model ", path.string(), " is built in");
  return std::string(found->second);
}

// A mount at "/" does not cover what lies below it, so each entry of the root gets its own.
std::vector<fs::path> WholeFileSystem() {
  std::vector<fs::path> mounts = {"/", "/.."};
  for (const fs::directory_entry& entry : fs::directory_iterator("/")) mounts.push_back(entry);
  return mounts;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

absl::StatusOr<LoadedModel> LoadBuiltInModel(const std::string& name) {
  return Catching("MuJoCo", [&]() -> absl::StatusOr<LoadedModel> {
    ROAM_ASSIGN_OR_RETURN(
        auto model,
        ModelCompiler(ReadBuiltIn, {kBuiltInFolder}).Compile(fs::path(kBuiltInFolder) / name));
    return LoadedModel{.model = std::move(model), .hash = ""};
  });
}

absl::StatusOr<LoadedModel> LoadModel(const ModelFolder& folder, const std::string& file) {
  return Catching("MuJoCo", [&]() -> absl::StatusOr<LoadedModel> {
    std::error_code error;
    const fs::path root = fs::canonical(folder.path, error);
    if (error)
      return BadInput("cannot open the folder of models, ", folder.path.string(), ": ",
                      error.message(), "; --models DIR names another");
    const auto read = [&](const fs::path& named) -> absl::StatusOr<std::string> {
      const fs::path path = fs::weakly_canonical(named);
      if (folder.confined && !IsWithin(path, root)) {
        return BadInput(Quoted(named.lexically_proximate(root).string()),
                        " lies outside the folder given by --models");
      }
      if (fs::exists(path) && !fs::is_regular_file(path))
        return BadInput(path.string(), " is not a file");
      return ReadFile(path, kMaxFileBytes);
    };
    ModelCompiler compiler(read, WholeFileSystem());
    ROAM_ASSIGN_OR_RETURN(auto model, compiler.Compile((root / file).lexically_normal()));
    return LoadedModel{.model = std::move(model), .hash = compiler.Hash()};
  });
}

}  // namespace roam

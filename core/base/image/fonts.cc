#include "core/base/image/fonts.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fontconfig/fontconfig.h>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"

// The assembler copies the font in. CMakeLists.txt says where it is.
asm(".pushsection .rodata\n.global kRoamFont, kRoamFontEnd\nkRoamFont:\n.incbin \"" ROAM_FONT_FILE
    "\"\nkRoamFontEnd:\n.popsection");
extern "C" const char kRoamFont[];     // NOLINT(modernize-avoid-c-arrays)
extern "C" const char kRoamFontEnd[];  // NOLINT(modernize-avoid-c-arrays)

namespace roam {
namespace {

using Pattern = std::unique_ptr<FcPattern, void (*)(FcPattern*)>;

const FcChar8* Bytes(const std::string& text) {
  return reinterpret_cast<const FcChar8*>(text.c_str());
}

bool Covers(const FcPattern* font, char32_t character) {
  FcCharSet* characters = nullptr;
  return FcPatternGetCharSet(font, FC_CHARSET, 0, &characters) == FcResultMatch &&
         FcCharSetHasChar(characters, character) == FcTrue;
}

class Fonts {
 public:
  // libgd opens fonts only by path, so roam's own goes into a file in memory.
  Fonts() : own_file_(memfd_create("font", MFD_CLOEXEC)) {
    const ssize_t size = kRoamFontEnd - kRoamFont;
    if (write(own_file_.number(), kRoamFont, size) != size) {
      throw std::system_error(errno, std::generic_category(), "cannot unpack the font");
    }
    own_path_ = absl::StrCat("/proc/self/fd/", own_file_.number());
    // Or else the library would load its default settings, which lie where roam was built.
    FcConfig* bare = FcConfigCreate();
    FcConfigSetCurrent(bare);
    FcConfigAppFontAddFile(bare, Bytes(own_path_));
    const FcFontSet* added = FcConfigGetFonts(bare, FcSetApplication);
    if (added == nullptr || added->nfont == 0) throw std::runtime_error("cannot read the font");
    own_ = added->fonts[0];
  }

  std::optional<std::string> For(char32_t character) {
    if (Covers(own_, character)) return own_path_;
    const absl::MutexLock lock(mutex_);
    const auto [known, added] = installed_.try_emplace(character);
    if (added) known->second = FindInstalled(character);
    return known->second;
  }

 private:
  std::optional<std::string> FindInstalled(char32_t character)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (config_ == nullptr) {
      const std::string chosen = Variable("FONTCONFIG_FILE");
      config_ = FcConfigCreate();
      FcConfigParseAndLoad(config_, Bytes(chosen.empty() ? "/etc/fonts/fonts.conf" : chosen),
                           /*complain=*/FcFalse);
      FcConfigBuildFonts(config_);
    }
    const Pattern wanted(
        FcNameParse(Bytes(absl::StrCat("sans-serif:outline=true:color=false:charset=",
                                       absl::Hex(static_cast<uint32_t>(character))))),
        FcPatternDestroy);
    FcConfigSubstitute(config_, wanted.get(), FcMatchPattern);
    FcResult result{};
    const Pattern found(FcFontMatch(config_, wanted.get(), &result), FcPatternDestroy);
    FcChar8* path = nullptr;
    if (found == nullptr || !Covers(found.get(), character) ||
        FcPatternGetString(found.get(), FC_FILE, 0, &path) != FcResultMatch) {
      return std::nullopt;
    }
    return reinterpret_cast<const char*>(path);
  }

  Descriptor own_file_;
  std::string own_path_;
  const FcPattern* own_ = nullptr;
  absl::Mutex mutex_;
  FcConfig* config_ ABSL_GUARDED_BY(mutex_) = nullptr;
  std::map<char32_t, std::optional<std::string>> installed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::optional<std::string> FontFileFor(char32_t character) {
  static absl::NoDestructor<Fonts> fonts;
  return fonts->For(character);
}

}  // namespace roam

#pragma once

#include <filesystem>

namespace roam {

// Where users' MJCF files are looked up.
struct ModelFolder {
  std::filesystem::path path;
  // Refuse every file outside it, whether a model, its includes, its assets or a link names it.
  bool confined = true;
};

}  // namespace roam

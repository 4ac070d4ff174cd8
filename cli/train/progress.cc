#include "cli/train/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/output.h"
#include "core/base/system/log.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr size_t kMostCmpsShown = 10;
// In bytes. They keep an epoch's line below 220.
constexpr size_t kLongestEntropies = 120;
constexpr size_t kLongestName = 100;
constexpr int kBarWidth = 16;
constexpr int kUsualTerminalWidth = 80;

int TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : kUsualTerminalWidth;
}

// The start and the end of a long name, cut between characters.
std::string Shortened(const std::string& name) {
  if (name.size() <= kLongestName) return name;
  const auto boundary = [&](size_t place) {
    while (place > 0 && (static_cast<unsigned char>(name[place]) & 0xC0U) == 0x80U) --place;
    return place;
  };
  return absl::StrCat(name.substr(0, boundary(kLongestName / 2)), "...",
                      name.substr(boundary(name.size() - kLongestName / 2)));
}

std::string Coincidences(const EpochReport& report) {
  const double share = report.update.Get("coincident_share").value_or(0);
  return share > 0 ? absl::StrFormat("  coincident %.3g%%", 100 * share) : "";
}

}  // namespace

ProgressDisplay::ProgressDisplay(std::string folder) : folder_(std::move(folder)) {}

void ProgressDisplay::OnComparison(const NoiseComparison& comparison) {
  for (const std::string_view row : absl::StrSplit(comparison.ToTable(), '\n')) Log(row);
  comparison.BeatsNoise() ? Log(comparison.Verdict()) : Warn(comparison.Verdict());
}

void ProgressDisplay::OnStart(const EnvSpec& spec, int epochs_done, int64_t /*env_steps*/) {
  spec_ = &spec;
  epochs_saved_ = epochs_done;
  if (epochs_done >= target_epochs_) {
    Log(folder_, " has ", Counted(epochs_done, "epoch"),
        "; a higher --steps or --epochs trains on");
    return;
  }
  Log(epochs_done == 0 ? "training into " : "resuming ", folder_,
      epochs_done == 0 ? "" : absl::StrCat(" after epoch ", epochs_done));
  if (isatty(STDERR_FILENO) != 0) DrawBar(epochs_done, "");
}

void ProgressDisplay::OnEpoch(const EpochReport& report) {
  epochs_saved_ = report.epoch;
  const std::string left = FormatDuration(report.seconds_left);
  const auto metric = [&](const char* name) { return report.update.Get(name).value_or(0); };
  const bool returns = report.update.Get("average_return").has_value();
  std::string score = returns ? absl::StrFormat("return %.4g  episodes %.0f",
                                                metric("average_return"), metric("episodes"))
                              : absl::StrFormat("CVaR %.2f%s%s", metric("entropy_cvar"),
                                                Coincidences(report), Entropies(report));
  if (const std::optional<double> closing = report.update.Get("score")) {
    absl::StrAppendFormat(&score, "  score %.4g", *closing);
  }
  if (const std::optional<double> coverage = report.update.Get("coverage")) {
    absl::StrAppendFormat(&score, "  coverage %.3f", *coverage);
  }
  if (const std::optional<double> share = report.update.Get("violation_share")) {
    absl::StrAppendFormat(&score, "  violations %.3g%%", 100 * *share);
  }
  if (isatty(STDERR_FILENO) != 0) {
    DrawBar(report.epoch, absl::StrFormat("%s left  %s", left, score));
    return;
  }
  std::cerr << absl::StrFormat(
      "epoch %d/%d  %.2fs  %s left  %s%s  KL %.3g\n", report.epoch, target_epochs_, report.seconds,
      left, returns ? "" : absl::StrFormat("mean %.2f  ", metric("entropy_mean")), score,
      metric("kl"));
}

// Of a large class, as many of the worst CMPs as fit.
std::string ProgressDisplay::Entropies(const EpochReport& report) const {
  const std::map<int, double> by_cmp = report.EntropyByCmp();
  std::vector<std::pair<int, double>> shown(by_cmp.begin(), by_cmp.end());
  if (spec_->cmps.size() > 2) std::ranges::stable_sort(shown, {}, &std::pair<int, double>::second);
  shown.resize(std::min(shown.size(), kMostCmpsShown));
  std::string text;
  for (const auto& [cmp, entropy] : shown) {
    const std::string entry =
        absl::StrFormat("  %s %.2f", Shortened(Printable(spec_->cmps[cmp].name)), entropy);
    if (!text.empty() && text.size() + entry.size() > kLongestEntropies) break;
    text += entry;
  }
  return text;
}

void ProgressDisplay::DrawBar(int epoch, const std::string& text) const {
  const std::string done(int64_t{kBarWidth} * epoch / target_epochs_, '=');
  std::string fitted =
      absl::StrFormat("[%-*s] %d/%d  %s", kBarWidth, done, epoch, target_epochs_, text);
  // A line that wraps cannot be redrawn, so drop whole entries from its end.
  if (const size_t width = TerminalWidth() - 1; fitted.size() > width) {
    fitted.resize(std::min(width, fitted.rfind("  ", width)));
  }
  std::cerr << "\r\033[K" + fitted + (epoch == target_epochs_ ? "\n" : "");
}

}  // namespace roam

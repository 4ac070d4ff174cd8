#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/output.h"
#include "study/report/run_record.h"
#include "study/report/statistics.h"

// What a page shows. All arithmetic is done by now; page/charts.js only draws.

namespace roam {

// One variant in one chart. Each kind of chart fills in its own fields.
struct Trace {
  std::string name;
  std::vector<double> x = {};             // Curves.
  std::vector<double> steps = {};         // Learning curves: another choice of x.
  std::vector<double> seconds = {};       // Likewise.
  std::vector<Estimate> y = {};           // Curves, and bars by category.
  std::vector<GroupEntropy> groups = {};  // Distributions, like the next three.
  double alpha = kMissing;
  double var = kMissing;
  double cvar = kMissing;
};

struct Chart {
  enum class Kind : uint8_t { kCurves, kBars, kDistribution };

  Kind kind = Kind::kCurves;
  std::string title;
  std::string x_label = {};
  std::string y_label = {};
  std::string unit = "seed";  // What intervals are taken over.
  std::vector<std::string> categories = {};
  std::vector<Trace> traces = {};
};

// A variant's heatmaps, of which one is shown at a time.
struct Gallery {
  struct Image {
    std::string caption;
    std::string png;
  };
  std::string name;
  std::vector<Image> images;
};

struct TextTable {
  std::string title;
  std::vector<TextRow> rows;  // The first is the header.
  bool folded = false;
};

struct Section {
  std::string title;
  std::string about;
  std::vector<Chart> charts = {};
  std::vector<Chart> more = {};  // One at a time, from a menu.
  std::vector<Gallery> galleries = {};
  std::vector<TextTable> tables = {};

  bool empty() const {
    return charts.empty() && more.empty() && galleries.empty() && tables.empty();
  }
};

}  // namespace roam

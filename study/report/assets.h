#pragma once

// The files of page/, and Plotly's library, each ended by a null. assets.cc defines them.
extern "C" {
extern const char kPageHtml[];
extern const char kPageCss[];
extern const char kPageJs[];
extern const char kChartsJs[];
extern const char kPlotlyJs[];
}

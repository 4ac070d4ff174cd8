#include "study/report/assets.h"

// The assembler copies the files in, since Plotly as a string literal would cost the compiler 5 MB.
// CMakeLists.txt says where they are, and has this file compiled again when one changes.
#define ROAM_INCLUDE_FILE(symbol, path)                                          \
  asm(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n.incbin \"" path \
      "\"\n.byte 0\n.popsection")

ROAM_INCLUDE_FILE(kPageHtml, ROAM_PAGE_FOLDER "/page.html");
ROAM_INCLUDE_FILE(kPageCss, ROAM_PAGE_FOLDER "/page.css");
ROAM_INCLUDE_FILE(kPageJs, ROAM_PAGE_FOLDER "/page.js");
ROAM_INCLUDE_FILE(kChartsJs, ROAM_PAGE_FOLDER "/charts.js");
ROAM_INCLUDE_FILE(kPlotlyJs, ROAM_PLOTLY_FILE);

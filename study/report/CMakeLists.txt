# Plotly's Python package carries its JavaScript library.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib/python3*/site-packages/plotly/package_data
  OUTPUT_VARIABLE patterns)
file(GLOB plotly_folders ${patterns})
find_file(ROAM_PLOTLY_FILE plotly.min.js HINTS ${plotly_folders} REQUIRED)

set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(assets page.html page.css page.js charts.js)
list(TRANSFORM assets PREPEND ${page_folder}/)
# ccache sees the .incbin and leaves this file alone.
set_source_files_properties(assets.cc TARGET_DIRECTORY roam_study PROPERTIES
  COMPILE_DEFINITIONS "ROAM_PAGE_FOLDER=\"${page_folder}\";ROAM_PLOTLY_FILE=\"${ROAM_PLOTLY_FILE}\""
  OBJECT_DEPENDS "${assets};${ROAM_PLOTLY_FILE}")

cmake_minimum_required(VERSION 3.28)

project(SonoCut)

# The catalogue reads the page and the pictures from wherever this repository is published.
set(SONOCUT_HOMEPAGE "https://example.org/SonoCut" CACHE STRING "The repository's page")
set(SONOCUT_RAW_URL "${SONOCUT_HOMEPAGE}/raw/main" CACHE STRING "Where the repository's files are served")

set(EXTENSION_HOMEPAGE "${SONOCUT_HOMEPAGE}")
set(EXTENSION_CONTRIBUTORS "The SonoCut contributors")
set(EXTENSION_DESCRIPTION "Draw a box round a uterine fibroid or a thyroid nodule in ultrasound to outline it, measure it and plan HIFU or a needle biopsy. Research use only.")
set(EXTENSION_ICONURL "${SONOCUT_RAW_URL}/Resources/SonoCut.png")
set(EXTENSION_SCREENSHOTURLS "${SONOCUT_RAW_URL}/Resources/screenshot.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(Libs)
add_subdirectory(FibroidSegmentation)
add_subdirectory(ThyroidNcut)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})

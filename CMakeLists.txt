cmake_minimum_required(VERSION 3.28)

project(SonoCut)

# https://example.org/SlicerSonoCut stands for wherever this repository is published. Replace it here and in
# Resources/SonoCut.json. The catalogue reads these lines as text, so they hold no variables, and it wants the
# repository's name to start with "Slicer".
set(EXTENSION_HOMEPAGE "https://example.org/SlicerSonoCut")
set(EXTENSION_CONTRIBUTORS "The SonoCut contributors")
set(EXTENSION_DESCRIPTION "Draw a box round a uterine fibroid or a thyroid nodule in ultrasound to outline it, measure it and plan HIFU or a needle biopsy. Research use only.")
set(EXTENSION_ICONURL "https://example.org/SlicerSonoCut/raw/main/Resources/SonoCut.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerSonoCut/raw/main/Resources/screenshot.png")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE.txt")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(Libs)
add_subdirectory(FibroidSegmentation)
add_subdirectory(ThyroidNcut)

# Slicer packs no licence file by itself. Ours has the notice on the weights, which points to the model card.
install(
  FILES "${EXTENSION_LICENSE_FILE}" docs/model-card.md
  DESTINATION "${Slicer_INSTALL_ROOT}${Slicer_BUNDLE_EXTENSIONS_LOCATION}share/SonoCut"
  COMPONENT RuntimeLibraries
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})

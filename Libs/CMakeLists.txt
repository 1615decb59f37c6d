# Both packages land beside the modules. The command belongs to the pip package only.
file(GLOB_RECURSE SONOCUT_SCRIPTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} "*.py")
list(FILTER SONOCUT_SCRIPTS EXCLUDE REGEX "^sonocut/(cli/|__main__)")
file(GLOB_RECURSE SONOCUT_RESOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} "*.npz" "*.svg")

slicerMacroBuildScriptedModule(
  NAME SonoCutLibs
  SCRIPTS ${SONOCUT_SCRIPTS}
  RESOURCES ${SONOCUT_RESOURCES}
  )

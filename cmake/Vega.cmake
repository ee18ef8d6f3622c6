option(OVERLAP_EMBED_VEGA "Fetch Vega with npm and put it in each report" ON)

# Installs the packages that are locked in <source> into <folder>, unless they are there.
# Sets <result> to whether they are. A machine with no network must not hang, so it tries once.
function(overlap_npm_install source folder result)
  file(SHA256 ${source}/package-lock.json lock)
  set(stamp ${folder}/node_modules/installed-${lock})
  if(NOT EXISTS ${stamp})
    file(COPY ${source}/package.json ${source}/package-lock.json DESTINATION ${folder})
    execute_process(
      COMMAND npm ci --omit=dev --ignore-scripts --no-audit --no-fund --no-update-notifier
              --prefer-offline --fetch-retries=0 --fetch-timeout=10000
      WORKING_DIRECTORY ${folder} TIMEOUT 60 RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0 OR NOT EXISTS ${folder}/node_modules/vega/package.json)
      set(${result} OFF PARENT_SCOPE)
      return()
    endif()
    file(TOUCH ${stamp})
  endif()
  set(${result} ON PARENT_SCOPE)
endfunction()

# Sets VEGA_SCRIPTS to the script elements for the versions in this folder's package.json, and
# VEGA_EMBEDDED to whether they hold the code or only link it.
function(overlap_vega_scripts)
  set(embedded OFF)
  if(OVERLAP_EMBED_VEGA)
    overlap_npm_install(${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR} embedded)
  endif()
  if(NOT embedded)
    message(STATUS "overlap: Vega was not fetched with npm, so reports will link it")
  endif()

  file(READ package.json manifest)
  set(scripts "")
  foreach(package vega vega-lite vega-embed)
    string(JSON version GET "${manifest}" dependencies ${package})
    set(bundle build/${package}.min.js)
    if(embedded)
      file(READ ${CMAKE_CURRENT_BINARY_DIR}/node_modules/${package}/LICENSE license)
      file(READ ${CMAKE_CURRENT_BINARY_DIR}/node_modules/${package}/${bundle} code)
      string(APPEND scripts "<script>/* ${package} ${version}\n${license}*/\n${code}\n</script>\n")
    else()
      set(address https://cdn.jsdelivr.net/npm/${package}@${version}/${bundle})
      string(APPEND scripts "<script src=\"${address}\"></script>\n")
    endif()
  endforeach()
  set(VEGA_SCRIPTS "${scripts}" PARENT_SCOPE)
  set(VEGA_EMBEDDED ${embedded} PARENT_SCOPE)
endfunction()

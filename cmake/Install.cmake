include(CMakePackageConfigHelpers)

install(TARGETS overlap_program)
install(FILES LICENSE README.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/overlap)
if(OVERLAP_HAS_CUDA)
  set(components
      analysis bench calibrate fit kernels library matrix model plan records runtime strategies)
  list(TRANSFORM components PREPEND overlap_)
  install(TARGETS ${components} EXPORT overlap ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/overlap
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT overlap NAMESPACE overlap:: FILE overlap-targets.cmake DESTINATION ${package_dir})

  # The public interface is these headers and no others.
  foreach(header
      analysis/select.hpp
      overlap.hpp skeletons.cuh library/job.hpp library/memory.hpp library/runner.hpp
      library/sequence.hpp
      library/skeleton_kernels.cuh plan/buffer.hpp plan/errors.hpp plan/names.hpp plan/region.hpp
      plan/units.hpp plan/workload.hpp runtime/check.hpp runtime/pacer.cuh strategies/kinds.hpp)
    get_filename_component(folder overlap/${header} DIRECTORY)
    install(FILES src/overlap/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})
  endforeach()
endif()

configure_file(cmake/overlap-config.cmake.in overlap-config.cmake @ONLY)
write_basic_package_version_file(overlap-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/overlap-config.cmake ${PROJECT_BINARY_DIR}/overlap-config-version.cmake
              cmake/Cuda20.cmake
        DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The overlap developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libbenchmark-dev, libeigen3-dev, libfmt-dev, libnuma-dev, nlohmann-json3-dev, zlib1g-dev")
include(CPack)
